import java.util.*;
import java.util.concurrent.*;
import javax.jms.*;

/** The failover transport, while the test kills and restarts the broker. */
public class FailoverCases extends Cases {
  private void useFailover() {
    url = "failover:(" + url + ")?initialReconnectDelay=20&maxReconnectDelay=100";
  }

  public void noSendIsLostOrRepeated() throws Exception {
    useFailover();
    Session session = open(Session.AUTO_ACKNOWLEDGE);
    MessageProducer producer = session.createProducer(queue());
    Future<?> restarts = inBackground(() -> {
      for (int round = 0; round < 4; ++round) {
        Thread.sleep(200);
        Driver.ask("restart");
      }
    });
    int sent = 0;
    for (; !restarts.isDone(); ++sent) {
      producer.send(session.createTextMessage("" + sent));
      if (sent % 50 == 49) Thread.sleep(5);
    }
    restarts.get();
    url += "&jms.checkForDuplicates=false";
    expectOnly(queue(), numbers(sent));
  }

  public void consumersAndDelaysCarryOn() throws Exception {
    useFailover();
    Session session = open(Session.CLIENT_ACKNOWLEDGE, "clientID=" + name);
    MessageConsumer consumer = session.createConsumer(queue());
    MessageConsumer subscriber = session.createDurableSubscriber(topic(), "s");
    Destination temporary = session.createTemporaryQueue();
    MessageConsumer replies = session.createConsumer(temporary);
    send(queue(), "before");
    expect(consumer, "before").acknowledge();
    roundTrip(session);
    send(queue("delayed"), text("delayed", "AMQ_SCHEDULED_DELAY", 1000));
    Driver.ask("restart");
    send(queue(), "after");
    send(topic(), "published");
    send(session, temporary, "reply");
    expect(consumer, "after");
    expect(subscriber, "published");
    expect(replies, "reply");
    equal("delayed", body(take(queue("delayed"))));
  }

  public void anOrderlyRestartGoesUnnoticed() throws Exception {
    useFailover();
    Connection connection = connect();
    List<JMSException> errors = new CopyOnWriteArrayList<>();
    connection.setExceptionListener(errors::add);
    MessageConsumer consumer = open(connection, Session.AUTO_ACKNOWLEDGE).createConsumer(queue());
    Driver.ask("restart orderly");
    send(queue(), "after");
    expect(consumer, "after");
    equal(List.of(), errors);
  }

  public void anOpenTransactionCommitsOnceOrRollsBack() throws Exception {
    useFailover();
    send(queue("in"), "a", "b");
    Session session = open(Session.SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(queue("in"));
    for (boolean first = true;; first = false) {
      expect(consumer, "a", "b");
      send(session, queue("out"), "done");
      if (first) Driver.ask("restart");
      roundTrip(session);
      try {
        session.commit();
        break;
      } catch (TransactionRolledBackException rolledBack) {
        check(first, "only the restart rolls it back: " + rolledBack);
      }
    }
    consumer.close();
    expectOnly(queue("out"), "done");
    expectOnly(queue("in"));
  }
}
