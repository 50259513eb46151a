import java.util.*;
import javax.jms.*;

/** Bodies, headers, properties and selectors. These pass on ActiveMQ too. */
public class MessageCases extends Cases {
  private static final Object[] VALUES = {
      true, (byte) -1, (short) -2, -3, Long.MIN_VALUE, 1.5f, -2.25, "h\u00e9llo \u4e16\u754c"};

  private void roundTripEveryBody(Session session) throws JMSException {
    String text = "nul \0, \u4e16\u754c, \ud83d\udc26 ".repeat(5000);
    byte[] bytes = new byte[100_000];
    new Random(1).nextBytes(bytes);
    BytesMessage binary = session.createBytesMessage();
    binary.writeBytes(bytes);
    MapMessage map = session.createMapMessage();
    StreamMessage stream = session.createStreamMessage();
    for (int at = 0; at < VALUES.length; ++at) {
      map.setObject("k" + at, VALUES[at]);
      stream.writeObject(VALUES[at]);
    }
    map.setChar("char", '\u4e16');
    map.setBytes("bytes", bytes);
    map.setString("long", "x".repeat(70_000));
    MessageProducer producer = session.createProducer(queue());
    for (Message message : List.of(session.createMessage(), session.createTextMessage(text),
             session.createTextMessage(""), session.createTextMessage(), binary, session.createBytesMessage(), map,
             stream, session.createObjectMessage(42))) {
      producer.send(message);
    }

    MessageConsumer consumer = session().createConsumer(queue());
    equal("ActiveMQMessage", take(consumer).getClass().getSimpleName());
    expect(consumer, text, "", null);
    byte[] received = new byte[bytes.length];
    binary = (BytesMessage) take(consumer);
    equal((long) binary.readBytes(received), binary.getBodyLength());
    equal(bytes, received);
    equal(0L, ((BytesMessage) take(consumer)).getBodyLength());
    map = (MapMessage) take(consumer);
    stream = (StreamMessage) take(consumer);
    for (int at = 0; at < VALUES.length; ++at) {
      equal(VALUES[at], map.getObject("k" + at));
      equal(VALUES[at], stream.readObject());
    }
    equal('\u4e16', map.getChar("char"));
    equal(bytes, map.getBytes("bytes"));
    equal(70_000, map.getString("long").length());
    equal(42, ((ObjectMessage) take(consumer)).getObject());
  }

  public void everyBodyKindSurvives() throws Exception {
    roundTripEveryBody(session());
  }

  public void compressedBodiesSurvive() throws Exception {
    roundTripEveryBody(open(Session.AUTO_ACKNOWLEDGE, "useCompression=true"));
  }

  public void everyHeaderSurvives() throws Exception {
    MessageProducer producer = session().createProducer(queue());
    producer.setPriority(7);
    producer.setTimeToLive(3_600_000);
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    Message sent = text("x", "JMSXGroupID", "g", "JMSXGroupSeq", 3);
    sent.setJMSCorrelationID("c\u00e9");
    sent.setJMSType("order");
    sent.setJMSReplyTo(topic());
    producer.send(sent);
    Message got = take(queue());
    equal(sent.getJMSMessageID(), got.getJMSMessageID());
    equal(sent.getJMSTimestamp(), got.getJMSTimestamp());
    equal(sent.getJMSExpiration(), got.getJMSExpiration());
    equal(List.of(7, DeliveryMode.NON_PERSISTENT, "c\u00e9", "order", topic(), queue(), false, "g", 3, 1),
        List.of(got.getJMSPriority(), got.getJMSDeliveryMode(), got.getJMSCorrelationID(), got.getJMSType(),
            got.getJMSReplyTo(), got.getJMSDestination(), got.getJMSRedelivered(), got.getStringProperty("JMSXGroupID"),
            got.getIntProperty("JMSXGroupSeq"), got.getIntProperty("JMSXDeliveryCount")));
  }

  public void propertiesKeepTheirTypes() throws Exception {
    Message sent = text("x", "nothing", null, "nested", Map.of("list", List.of(1, 2L)));
    for (int at = 0; at < VALUES.length; ++at) sent.setObjectProperty("p" + at, VALUES[at]);
    send(queue(), sent);
    Message got = take(queue());
    for (int at = 0; at < VALUES.length; ++at) equal(VALUES[at], got.getObjectProperty("p" + at));
    equal(null, got.getObjectProperty("nothing"));
    equal(Map.of("list", List.of(1, 2L)), got.getObjectProperty("nested"));
  }

  public void higherPrioritiesComeFirst() throws Exception {
    MessageProducer producer = session().createProducer(queue());
    for (int priority : new int[] {4, 0, 9, 1, 8, 2, 7, 3, 6, 5}) {
      producer.send(text("" + (9 - priority)), DeliveryMode.PERSISTENT, priority, 0);
    }
    expectOnly(queue(), numbers(10));
  }

  public void anExpiredMessageIsDeadLettered() throws Exception {
    Message stale = text("stale");
    session().createProducer(queue()).send(stale, DeliveryMode.PERSISTENT, 4, 20);
    send(queue(), "fresh");
    eventually("it expires", () -> System.currentTimeMillis() > stale.getJMSExpiration());
    expectOnly(queue(), "fresh");
    equal("stale", body(deadLetter(stale.getJMSMessageID())));
  }

  public void aMessageThatExpiresInThePrefetchTakesNoOtherWithIt() throws Exception {
    Connection connection = connect();
    MessageConsumer consumer = open(connection, Session.CLIENT_ACKNOWLEDGE).createConsumer(queue());
    Message stale = text("stale");
    send(queue(), "first");
    session().createProducer(queue()).send(stale, DeliveryMode.PERSISTENT, 4, 300);
    send(queue(), "last");
    eventually("it expires", () -> System.currentTimeMillis() > stale.getJMSExpiration());
    expect(consumer, "first", "last");
    connection.close();
    equal("stale", body(deadLetter(stale.getJMSMessageID())));
    expectOnly(queue(), "first", "last");
  }

  public void aDelayedMessageWaits() throws Exception {
    long start = System.currentTimeMillis();
    send(queue(), text("later", "AMQ_SCHEDULED_DELAY", 600L));
    Message got = take(queue());
    check(System.currentTimeMillis() - start >= 590, "the delay has passed");
    check(!got.propertyExists("AMQ_SCHEDULED_DELAY"), "a forwarded copy is not delayed again");
  }

  public void selectorsChoose() throws Exception {
    Map<String, String> wanted = new LinkedHashMap<>();
    wanted.put("n = 5", "a");
    wanted.put("n <> 5", "b");
    wanted.put("NOT (n = 5)", "b");
    wanted.put("n IS NULL", "c");
    wanted.put("n > 100 OR flag", "c");
    wanted.put("n / 2 = 2.5", "a");
    wanted.put("n * 2 + 1 BETWEEN 11 AND 15.5", "ab");
    wanted.put("region IN ('EU', 'UK') AND region NOT LIKE 'U_'", "a");
    wanted.put("region NOT IN ('EU')", "b");
    wanted.put("region LIKE '%!_%' ESCAPE '!'", "b");
    wanted.put("JMSPriority = 4 AND JMSDeliveryMode = 'PERSISTENT' AND JMSType IS NULL", "abc");
    wanted.put("region = 5", "");
    Map<MessageConsumer, String> consumers = new LinkedHashMap<>();
    for (var entry : wanted.entrySet()) {
      consumers.put(session().createConsumer(topic(), "(" + entry.getKey() + ") OR last = 1"), entry.getKey());
    }
    send(topic(), text("a", "n", 5, "region", "EU"));
    send(topic(), text("b", "n", 7.0, "region", "US_WEST"));
    send(topic(), text("c", "flag", true));
    send(topic(), text(".", "last", 1));
    for (var entry : consumers.entrySet()) {
      String got = "";
      while (!got.endsWith(".")) got += body(take(entry.getKey()));
      equal(entry.getValue() + ": " + wanted.get(entry.getValue()) + ".", entry.getValue() + ": " + got);
    }
  }

  public void aSelectorLeavesTheRestInTheQueue() throws Exception {
    for (int n = 0; n < 4; ++n) send(queue(), text("" + n, "n", n));
    MessageConsumer odd = session().createConsumer(queue(), "n % 2 = 1");
    expect(odd, "1", "3");
    odd.close();
    expectOnly(queue(), "0", "2");
  }
}
