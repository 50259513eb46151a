import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.CountDownLatch;
import javax.jms.Connection;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.command.ActiveMQQueue;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;

/**
 * The durable relay on embedded ActiveMQ, in Spring's listener containers: {@code SpringRelay FOLDER}. Each line of
 * input, "POOL COUNT", is one run. It prints the rate as the last commit returns, then "verified".
 */
public class SpringRelay {
  private static final ActiveMQQueue IN = new ActiveMQQueue("in");
  private static final ActiveMQQueue OUT = new ActiveMQQueue("out");

  private final BrokerService broker;
  private final ActiveMQConnectionFactory factory =
      new ActiveMQConnectionFactory("vm://localhost?create=false&async=false");

  /** One consumer with a connection of its own, since only separate connections share a sync. */
  private class Instance extends DefaultMessageListenerContainer implements SessionAwareMessageListener<Message> {
    private final CountDownLatch gate;
    private final CountDownLatch commits;
    private MessageProducer producer;

    Instance(CountDownLatch gate, CountDownLatch commits) {
      this.gate = gate;
      this.commits = commits;
      setConnectionFactory(factory);
      setDestination(IN);
      setSessionTransacted(true);
      setCacheLevel(CACHE_CONSUMER);
      setReceiveTimeout(200);
      setMessageListener(this);
      afterPropertiesSet();
      start();
    }

    @Override
    public void onMessage(Message message, Session session) throws JMSException {
      if (producer == null) {
        producer = session.createProducer(OUT);
        Workload.await(gate);
      }
      producer.send(Workload.numbered(session, Workload.numberOf(message)));
    }

    @Override
    protected void commitIfNecessary(Session session, Message message) throws JMSException {
      super.commitIfNecessary(session, message);
      if (message != null) commits.countDown();
    }
  }

  SpringRelay(BrokerService broker) {
    this.broker = broker;
    factory.setAlwaysSessionAsync(false);
    factory.setCopyMessageOnSend(false);
    factory.setWatchTopicAdvisories(false);
    factory.getPrefetchPolicy().setQueuePrefetch(100);
  }

  void run(int pool, int count) throws Exception {
    Connection connection = factory.createConnection();
    connection.start();
    Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
    fill(session, count);
    relay(pool, count);
    drain(session, count);
    connection.close();
    Workload.require(TunedBroker.depth(broker, "in") + TunedBroker.depth(broker, "out") == 0, "messages are left over");
    System.out.println("verified");
  }

  private void fill(Session session, int count) throws JMSException {
    MessageProducer producer = session.createProducer(IN);
    for (int number = 0; number < count; number++) {
      producer.send(Workload.numbered(session, number));
      if (number % 1000 == 999) session.commit();
    }
    session.commit();
  }

  private void relay(int pool, int count) throws Exception {
    CountDownLatch gate = new CountDownLatch(1);
    CountDownLatch commits = new CountDownLatch(count);
    List<Instance> instances = new ArrayList<>();
    while (instances.size() < pool) instances.add(new Instance(gate, commits));
    while (broker.getDestination(IN).getConsumers().size() < pool) Thread.sleep(1);

    long start = System.nanoTime();
    gate.countDown();
    Workload.await(commits);
    System.out.println(count / Workload.secondsSince(start));
    for (Instance instance : instances) instance.stop();
    for (Instance instance : instances) instance.shutdown();
  }

  private void drain(Session session, int count) throws JMSException {
    MessageConsumer consumer = session.createConsumer(OUT);
    BitSet seen = new BitSet();
    for (int taken = 1; taken <= count; taken++) {
      seen.set(Workload.numberOf(consumer.receive(Workload.PATIENCE_MS)));
      if (taken % 100 == 0) session.commit();
    }
    session.commit();
    Workload.require(seen.nextClearBit(0) == count, "a message came twice");
  }

  public static void main(String[] arguments) throws Exception {
    Workload.haltOnAnyFailure();
    BrokerService broker = TunedBroker.create(arguments[0]);
    broker.start();
    SpringRelay relay = new SpringRelay(broker);
    for (Scanner input = new Scanner(System.in); input.hasNextInt();) relay.run(input.nextInt(), input.nextInt());
    broker.stop();
  }
}
