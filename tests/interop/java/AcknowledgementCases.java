import java.util.*;
import java.util.concurrent.*;
import javax.jms.*;
import org.apache.activemq.ActiveMQSession;

/** Receiving, acknowledging and transactions. These pass on ActiveMQ too. */
public class AcknowledgementCases extends Cases {
  public void lazyAcknowledgementsConsumeEverything() throws Exception {
    for (int mode : new int[] {Session.AUTO_ACKNOWLEDGE, Session.DUPS_OK_ACKNOWLEDGE}) {
      sendAll(queue(), numbers(250));
      Connection connection = connect("optimizeAcknowledge=true", "prefetchPolicy.all=20");
      expect(open(connection, mode).createConsumer(queue()), numbers(250));
      connection.close();
      expectOnly(queue());
    }
  }

  public void aTopicSubscriberPassesItsPrefetch() throws Exception {
    MessageConsumer consumer = open(Session.DUPS_OK_ACKNOWLEDGE, "prefetchPolicy.all=10").createConsumer(topic());
    sendAll(topic(), numbers(200));
    expect(consumer, numbers(200));
  }

  public void aClientAcknowledgementCoversMoreThanThePrefetch() throws Exception {
    sendAll(queue(), numbers(50));
    Connection connection = connect("prefetchPolicy.all=4");
    MessageConsumer consumer = open(connection, Session.CLIENT_ACKNOWLEDGE).createConsumer(queue());
    expect(consumer, numbers(48)).acknowledge();
    connection.close();
    expectOnly(queue(), "48", "49");
  }

  public void onlyWhatWasSeenIsMarkedRedelivered() throws Exception {
    send(queue(), "seen", "unseen");
    Connection connection = connect();
    MessageConsumer first = open(connection, Session.CLIENT_ACKNOWLEDGE).createConsumer(queue());
    expect(first, "seen");
    first.close();
    connection.close();
    MessageConsumer second = session().createConsumer(queue());
    Message seen = expect(second, "seen");
    equal(List.of(true, 2), List.of(seen.getJMSRedelivered(), seen.getIntProperty("JMSXDeliveryCount")));
    equal(false, expect(second, "unseen").getJMSRedelivered());
  }

  public void anIndividualAcknowledgementTakesOne() throws Exception {
    send(queue(), "a", "b", "c");
    Connection connection = connect();
    MessageConsumer consumer = open(connection, ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE).createConsumer(queue());
    Message middle = expect(consumer, "a", "b");
    expect(consumer, "c");
    middle.acknowledge();
    connection.close();
    expectOnly(queue(), "a", "c");
  }

  public void recoverDeliversAgain() throws Exception {
    send(queue(), "a", "b");
    Session session = open(Session.CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(queue());
    expect(consumer, "a", "b");
    session.recover();
    Message again = expect(consumer, "a", "b");
    equal(true, again.getJMSRedelivered());
    again.acknowledge();
    consumer.close();
    expectOnly(queue());
  }

  public void aTransactionSpansDestinations() throws Exception {
    for (String option : List.of("transactedIndividualAck=false", "transactedIndividualAck=true")) {
      send(queue("in"), "order");
      Connection connection = connect(option);
      Session session = open(connection, Session.SESSION_TRANSACTED);
      MessageConsumer consumer = session.createConsumer(queue("in"));
      expect(consumer, "order");
      send(session, queue("a"), "lost");
      session.rollback();
      equal(true, expect(consumer, "order").getJMSRedelivered());
      send(session, queue("a"), "invoice");
      send(session, queue("b"), "audit");
      expectOnly(queue("a"));
      session.commit();
      connection.close();
      expectOnly(queue("a"), "invoice");
      expectOnly(queue("b"), "audit");
      expectOnly(queue("in"));
    }
  }

  public void aTransactionMayBeLargerThanThePrefetch() throws Exception {
    sendAll(queue(), numbers(300));
    Session session = open(Session.SESSION_TRANSACTED, "prefetchPolicy.all=10");
    MessageConsumer consumer = session.createConsumer(queue());
    expect(consumer, numbers(300));
    session.rollback();
    expect(consumer, numbers(300));
    consumer.close();
    session.commit();
    expectOnly(queue());
  }

  public void closingRollsBack() throws Exception {
    send(queue("in"), "order");
    Connection connection = connect();
    Session session = open(connection, Session.SESSION_TRANSACTED);
    expect(session.createConsumer(queue("in")), "order");
    send(session, queue("out"), "lost");
    connection.close();
    equal(true, take(queue("in")).getJMSRedelivered());
    expectOnly(queue("out"));
  }

  public void aPoisonMessageIsDeadLettered() throws Exception {
    send(queue(), "poison", "good");
    Session session = open(Session.SESSION_TRANSACTED, "redeliveryPolicy.maximumRedeliveries=2");
    MessageConsumer consumer = session.createConsumer(queue());
    String id = null;
    for (int count = 1; count <= 3; ++count) {
      Message message = expect(consumer, "poison");
      equal(count, message.getIntProperty("JMSXDeliveryCount"));
      id = message.getJMSMessageID();
      session.rollback();
    }
    expect(consumer, "good");
    session.commit();
    equal("poison", body(deadLetter(id)));
  }

  public void aListenerGetsAllInOrderOnceStarted() throws Exception {
    Connection connection = keep(factory().createConnection());
    BlockingQueue<Message> received = new LinkedBlockingQueue<>();
    open(connection, Session.AUTO_ACKNOWLEDGE).createConsumer(queue()).setMessageListener(received::add);
    sendAll(queue(), numbers(2500));
    check(received.isEmpty(), "nothing before start");
    connection.start();
    for (String body : numbers(2500)) equal(body, body(take(received)));
  }

  public void prefetchZeroPullsWithEachKindOfReceive() throws Exception {
    MessageConsumer consumer = open(Session.AUTO_ACKNOWLEDGE, "prefetchPolicy.all=0").createConsumer(queue());
    equal(null, consumer.receiveNoWait());
    equal(null, consumer.receive(50));
    Future<?> blocked = inBackground(() -> equal("a", body(consumer.receive())));
    send(queue(), "a", "b", "c", "d");
    blocked.get(PATIENCE, TimeUnit.MILLISECONDS);
    expect(consumer, "b");
    equal("c", body(consumer.receiveNoWait()));
    expectOnly(queue(), "d");
  }

  public void prefetchZeroWorksInATransaction() throws Exception {
    send(queue(), "a", "b", "c");
    Session session = open(Session.SESSION_TRANSACTED, "prefetchPolicy.all=0");
    expect(session.createConsumer(queue()), "a", "b");
    session.commit();
    expectOnly(queue(), "c");
  }
}
