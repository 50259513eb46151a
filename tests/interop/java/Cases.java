import java.util.*;
import java.util.concurrent.*;
import javax.jms.*;
import javax.jms.Queue;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;

/** What every case has: connections that are closed after it, destinations named after it, and checks. */
public abstract class Cases implements AutoCloseable {
  static final long PATIENCE = 60_000;

  interface Action {
    void run() throws Exception;
  }

  String url;
  String name;
  private final List<Connection> connections = new ArrayList<>();
  private Session shared;

  <T extends Connection> T keep(T connection) {
    connections.add(connection);
    return connection;
  }

  /** Options are those of the client's URL, without "jms.". */
  ActiveMQConnectionFactory factory(String... options) {
    StringBuilder full = new StringBuilder(url);
    for (String option : options) full.append(full.indexOf("?") < 0 ? "?jms." : "&jms.").append(option);
    ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(full.toString());
    factory.getRedeliveryPolicy().setInitialRedeliveryDelay(0);
    factory.getRedeliveryPolicy().setRedeliveryDelay(0);
    return factory;
  }

  Connection connect(String... options) throws JMSException {
    Connection connection = keep(factory(options).createConnection());
    connection.start();
    return connection;
  }

  static Session open(Connection connection, int mode) throws JMSException {
    return connection.createSession(mode == Session.SESSION_TRANSACTED, mode);
  }

  /** On a connection of its own. */
  Session open(int mode, String... options) throws JMSException {
    return open(connect(options), mode);
  }

  Session session() throws JMSException {
    if (shared == null) shared = open(Session.AUTO_ACKNOWLEDGE);
    return shared;
  }

  Queue queue() {
    return new ActiveMQQueue(name);
  }

  Queue queue(String suffix) {
    return new ActiveMQQueue(name + "." + suffix);
  }

  Topic topic() {
    return new ActiveMQTopic(name);
  }

  /** Properties are names and values in turn. */
  TextMessage text(String body, Object... properties) throws JMSException {
    TextMessage message = session().createTextMessage(body);
    for (int at = 0; at < properties.length; at += 2)
      message.setObjectProperty((String) properties[at], properties[at + 1]);
    return message;
  }

  void send(Destination destination, Message message) throws JMSException {
    MessageProducer producer = session().createProducer(destination);
    producer.send(message);
    producer.close();
  }

  void send(Destination destination, String... bodies) throws JMSException {
    send(session(), destination, bodies);
  }

  static void send(Session session, Destination destination, String... bodies) throws JMSException {
    MessageProducer producer = session.createProducer(destination);
    for (String body : bodies) producer.send(session.createTextMessage(body));
    producer.close();
  }

  /** In one transaction, which costs one sync. */
  void sendAll(Destination destination, String... bodies) throws JMSException {
    Session session = open(Session.SESSION_TRANSACTED);
    send(session, destination, bodies);
    session.commit();
  }

  static String[] numbers(int count) {
    String[] bodies = new String[count];
    Arrays.setAll(bodies, Integer::toString);
    return bodies;
  }

  static Message take(MessageConsumer consumer) throws JMSException {
    Message message = consumer.receive(PATIENCE);
    check(message != null, "a message arrives");
    return message;
  }

  static <T> T take(BlockingQueue<T> items) throws InterruptedException {
    T item = items.poll(PATIENCE, TimeUnit.MILLISECONDS);
    check(item != null, "something arrives");
    return item;
  }

  Message take(Destination destination) throws JMSException {
    MessageConsumer consumer = session().createConsumer(destination);
    Message message = take(consumer);
    consumer.close();
    return message;
  }

  Message request(Destination destination, Message request) throws JMSException {
    request.setJMSReplyTo(session().createTemporaryQueue());
    send(destination, request);
    return take(request.getJMSReplyTo());
  }

  static String body(Message message) throws JMSException {
    return ((TextMessage) message).getText();
  }

  /** Returns the last. */
  static Message expect(MessageConsumer consumer, String... bodies) throws JMSException {
    Message message = null;
    for (String body : bodies) equal(body, body(message = take(consumer)));
    return message;
  }

  /** The queue holds these and no more: a marker sent now comes straight after them. */
  void expectOnly(Destination queue, String... bodies) throws JMSException {
    MessageConsumer consumer = session().createConsumer(queue);
    expect(consumer, bodies);
    send(queue, "end");
    expect(consumer, "end");
    consumer.close();
  }

  /** Returns once the broker has seen all that this session's connection sent before. */
  static void roundTrip(Session session) throws JMSException {
    session.createTemporaryQueue().delete();
  }

  /** Roost has a dead-letter queue for each queue, ActiveMQ one for all. */
  Message deadLetter(String id) throws JMSException {
    Queue either = new ActiveMQQueue("DLQ." + name + ",ActiveMQ.DLQ");
    return take(session().createConsumer(either, "JMSMessageID = '" + id + "'"));
  }

  static void check(boolean holds, String what) {
    if (!holds) throw new AssertionError("expected: " + what);
  }

  static void equal(Object expected, Object actual) {
    check(Objects.deepEquals(expected, actual), expected + ", not " + actual);
  }

  static void mentions(Throwable error, String text) {
    check(String.valueOf(error.getMessage()).contains(text), "\"" + text + "\" in " + error);
  }

  static <T extends Throwable> T fails(Class<T> type, Action action) throws Exception {
    try {
      action.run();
    } catch (Exception error) {
      if (!type.isInstance(error)) throw error;
      return type.cast(error);
    }
    throw new AssertionError("expected: " + type.getName());
  }

  static void eventually(String what, Callable<Boolean> condition) throws Exception {
    for (long end = System.currentTimeMillis() + PATIENCE; !condition.call(); Thread.sleep(10)) {
      check(System.currentTimeMillis() < end, what);
    }
  }

  static Future<?> inBackground(Action action) {
    FutureTask<?> task = new FutureTask<>(() -> {
      action.run();
      return null;
    });
    new Thread(task).start();
    return task;
  }

  @Override
  public void close() {
    for (Connection connection : connections) {
      try {
        connection.close();
      } catch (JMSException alreadyBroken) {
        continue;
      }
    }
  }
}
