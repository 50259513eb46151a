import java.util.*;
import java.util.concurrent.*;
import javax.jms.*;
import javax.naming.Context;
import javax.naming.InitialContext;
import org.apache.activemq.ActiveMQConnection;

/** Finding, keeping and using a connection. These pass on ActiveMQ too. */
public class ConnectionCases extends Cases {
  public void jndiFindsTheFactoryAndDestinations() throws Exception {
    Properties settings = new Properties();
    settings.put(Context.INITIAL_CONTEXT_FACTORY, "org.apache.activemq.jndi.ActiveMQInitialContextFactory");
    settings.put(Context.PROVIDER_URL, url);
    settings.put("queue.orders", name);
    Context context = new InitialContext(settings);
    Connection connection = keep(((ConnectionFactory) context.lookup("ConnectionFactory")).createConnection());
    Session session = open(connection, Session.AUTO_ACKNOWLEDGE);
    send(session, (Destination) context.lookup("orders"), "a");
    send(session, (Destination) context.lookup("dynamicQueues/" + name), "b");
    check(!((ActiveMQConnection) connection).getBrokerName().isEmpty(), "the broker has a name");
    expectOnly(queue(), "a", "b");
  }

  public void aClientIdHasOneConnectionAtATime() throws Exception {
    for (int round = 0; round < 5; ++round) {
      Connection connection = connect("clientID=" + name);
      fails(InvalidClientIDException.class, () -> connect("clientID=" + name));
      connection.close();
    }
  }

  public void aProducerWindowIsRefilled() throws Exception {
    Session session = open(Session.AUTO_ACKNOWLEDGE, "useAsyncSend=true", "producerWindowSize=4096");
    inBackground(() -> send(session, queue(), numbers(300))).get(PATIENCE, TimeUnit.MILLISECONDS);
    expect(session().createConsumer(queue()), numbers(300));
  }

  public void closingKeepsAsynchronousSends() throws Exception {
    Connection connection = connect("useAsyncSend=true");
    send(open(connection, Session.AUTO_ACKNOWLEDGE), queue(), numbers(1000));
    connection.close();
    expectOnly(queue(), numbers(1000));
  }

  public void keepAlivesHoldAnIdleConnection() throws Exception {
    url += "?wireFormat.maxInactivityDuration=1500";
    Session startsLate = open(Session.AUTO_ACKNOWLEDGE); // its first keep-alive is due after 10 s
    url += "&wireFormat.maxInactivityDurationInitalDelay=100";
    equal(null, session().createConsumer(queue("idle")).receive(3500));
    send(startsLate, queue(), "a");
    expectOnly(queue(), "a");
  }

  public void anOlderWireVersionWorks() throws Exception {
    url += "?wireFormat.version=9&wireFormat.tightEncodingEnabled=false";
    send(queue(), "a");
    expectOnly(queue(), "a");
  }

  public void manyProducersShareAConnection() throws Exception {
    Connection connection = connect();
    List<Future<?>> producers = new ArrayList<>();
    for (String suffix : numbers(8)) {
      Session session = open(connection, Session.AUTO_ACKNOWLEDGE);
      producers.add(inBackground(() -> send(session, queue(suffix), numbers(25))));
    }
    for (Future<?> producer : producers) producer.get(PATIENCE, TimeUnit.MILLISECONDS);
    for (String suffix : numbers(8)) expectOnly(queue(suffix), numbers(25));
  }
}
