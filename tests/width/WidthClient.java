import java.util.Arrays;
import java.util.BitSet;
import java.util.Enumeration;
import java.util.Scanner;
import javax.jms.Connection;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.Session;
import javax.jms.TextMessage;
import org.apache.activemq.ActiveMQConnectionFactory;

/** ActiveMQ's client in the width benchmark. It takes the same jobs as client.cpp, and does the same. */
public class WidthClient {
  private static final int NUMBER_DIGITS = 10;

  private final String url, verb, place, feature, selector;
  private final int count, batch, groups, properties, subscribers;
  private final int[] sizes;
  private Session session;

  WidthClient(String[] words) {
    url = words[0];
    verb = words[1];
    place = words[2];
    feature = words[3];
    selector = feature.equals("selectors") ? words[4].replace('~', ' ') : null;
    int[] numbers = Arrays.stream(words).skip(5).mapToInt(Integer::parseInt).toArray();
    count = numbers[0];
    batch = numbers[1];
    groups = numbers[2];
    properties = numbers[3];
    subscribers = numbers[4];
    sizes = Arrays.copyOfRange(numbers, 5, numbers.length);
  }

  private void send() throws JMSException {
    MessageProducer producer =
        session.createProducer(subscribers > 0 ? session.createTopic(place) : session.createQueue(place));
    for (int number = 0; number < count; ++number) {
      String digits = Integer.toString(number);
      Message message = session.createTextMessage("0".repeat(NUMBER_DIGITS - digits.length()) + digits
                                                  + "x".repeat(sizes[number % sizes.length] - NUMBER_DIGITS));
      for (int index = 0; index < properties; ++index) message.setStringProperty("p" + index, "value");
      if (groups > 0) message.setStringProperty("JMSXGroupID", "g" + number % groups);
      switch (feature) {
        case "selectors" -> {
          message.setStringProperty("region", "EU");
          message.setIntProperty("amount", number);
        }
        case "priorities" -> producer.setPriority(number % 10);
        case "delays" -> message.setLongProperty("AMQ_SCHEDULED_DELAY", 20);
        case "dedup" -> {
          message.setStringProperty("roostDedupId", digits);
          producer.send(message);
        }
        default -> {}
      }
      producer.send(message);
      if ((number + 1) % batch == 0) session.commit();
    }
    session.commit();
  }

  private void mark(BitSet seen, Object message) throws JMSException {
    Workload.require(message != null, "a message is missing");
    String text = ((TextMessage) message).getText();
    int number = Integer.parseInt(text, 0, NUMBER_DIGITS, 10);
    Workload.require(number < count && !seen.get(number), "a message arrived twice");
    Workload.require(text.length() == sizes[number % sizes.length], "a body has the wrong size");
    seen.set(number);
  }

  private void take(MessageConsumer consumer) throws JMSException {
    BitSet seen = new BitSet();
    for (int left = count; left > 0; left -= batch) {
      int size = Math.min(left, batch);
      if (feature.equals("retries")) {
        BitSet rolledBack = new BitSet();
        for (int taken = 0; taken < size; ++taken) mark(rolledBack, consumer.receive(Workload.PATIENCE_MS));
        session.rollback();
      }
      for (int taken = 0; taken < size; ++taken) mark(seen, consumer.receive(Workload.PATIENCE_MS));
      session.commit();
    }
  }

  private void browse() throws JMSException {
    BitSet seen = new BitSet();
    Enumeration<?> messages = session.createBrowser(session.createQueue(place)).getEnumeration();
    while (messages.hasMoreElements()) mark(seen, messages.nextElement());
    Workload.require(seen.cardinality() == count, "a message is missing");
  }

  private void consume() throws JMSException {
    if (subscribers == 0) take(session.createConsumer(session.createQueue(place), selector));
    for (int index = 0; index < subscribers; ++index) {
      MessageConsumer consumer = session.createDurableSubscriber(session.createTopic(place), "s" + index);
      if (verb.equals("take")) take(consumer);
      consumer.close();
    }
  }

  private void run() throws JMSException {
    ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(url);
    factory.setClientID(place);
    factory.getRedeliveryPolicy().setInitialRedeliveryDelay(0);
    factory.getRedeliveryPolicy().setRedeliveryDelay(0);
    Connection connection = factory.createConnection();
    connection.start();
    session = connection.createSession(!verb.equals("browse"), Session.AUTO_ACKNOWLEDGE);
    switch (verb) {
      case "send" -> send();
      case "browse" -> browse();
      default -> consume();
    }
    connection.close();
  }

  public static void main(String[] arguments) throws JMSException {
    Workload.haltOnAnyFailure();
    for (Scanner input = new Scanner(System.in); input.hasNextLine(); System.out.println("done")) {
      new WidthClient(input.nextLine().split(" ")).run();
    }
  }
}
