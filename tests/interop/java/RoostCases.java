import java.util.*;
import java.util.concurrent.*;
import javax.jms.*;
import javax.jms.Queue;
import javax.transaction.xa.*;
import org.apache.activemq.ActiveMQSession;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.command.XATransactionId;

/** Where Roost differs from ActiveMQ or goes beyond it. Queues named small.* hold 64 KiB, and a message 1 MiB. */
public class RoostCases extends Cases {
  private static final String KILOBYTE = "x".repeat(1024);

  public void aHandlerTakesTextAndMaps() throws Exception {
    MapMessage map = session().createMapMessage();
    map.setLong("cents", 1250);
    map.setString("city", "\u5317\u4eac");
    send(session().createQueue("in"), text("h\u00e9llo \ud83d\udc26", "n", 5));
    send(session().createQueue("in"), map);
    MessageConsumer output = session().createConsumer(session().createQueue("out"));
    Message copy = expect(output, "h\u00e9llo \ud83d\udc26");
    equal(5, copy.getObjectProperty("n"));
    check(copy.getJMSMessageID().startsWith("ID:"), "a JMS id, not " + copy.getJMSMessageID());
    map = (MapMessage) take(output);
    equal(List.of(1250L, "\u5317\u4eac"), List.of(map.getObject("cents"), map.getObject("city")));
  }

  public void aHandlerReplies() throws Exception {
    Message request = text("ping");
    request.setJMSCorrelationID("42");
    Message reply = request(session().createQueue("ask"), request);
    equal(List.of("ping", "42"), List.of(body(reply), reply.getJMSCorrelationID()));
  }

  public void stompClientsShareMessages() throws Exception {
    MapMessage map = session().createMapMessage();
    map.setInt("n", 5);
    map.setStringProperty("note", "a:b\nc");
    StreamMessage stream = session().createStreamMessage();
    stream.writeString("s");
    stream.writeBoolean(true);
    send(queue(), map);
    send(queue(), stream);
    send(queue(), text("nul \0 \ud83d\udc26", "f", 1.5, "content-length", "1"));
    equal(
        "[[{'n': 5}, 'a:b\\nc'], [['s', True], None], ['nul \\x00 \\U0001f426', '1.5']]", Driver.ask("stomp " + name));
    MessageConsumer consumer = session().createConsumer(queue("back"));
    Message text = expect(consumer, "\ud83d\udc26");
    equal(List.of("5", 7), List.of(text.getObjectProperty("n"), text.getJMSPriority()));
    equal(3L, ((BytesMessage) take(consumer)).getBodyLength());
    equal(2L, ((MapMessage) take(consumer)).getLong("n"));
  }

  public void aRollbackDoesNotShrinkThePrefetch() throws Exception {
    sendAll(queue(), numbers(300));
    Session session = open(Session.SESSION_TRANSACTED, "prefetchPolicy.all=10");
    MessageConsumer consumer = session.createConsumer(queue());
    expect(consumer, numbers(150));
    session.rollback();
    expect(consumer, numbers(300));
  }

  public void aSubscriberThatFallsBehindIsClosedAlone() throws Exception {
    Connection connection = connect("prefetchPolicy.all=1");
    BlockingQueue<JMSException> errors = new LinkedBlockingQueue<>();
    connection.setExceptionListener(errors::add);
    Session session = open(connection, Session.AUTO_ACKNOWLEDGE);
    MessageConsumer idle = session.createConsumer(topic());
    for (int count = 0; count < 3; ++count) send(topic(), KILOBYTE.repeat(1000));
    mentions(take(errors), "subscriber_backlog");
    roundTrip(session);
    fails(javax.jms.IllegalStateException.class, idle::receiveNoWait);
  }

  public void aDedupIdDropsRepeats() throws Exception {
    for (String body : List.of("first", "repeat")) send(queue(), text(body, "roostDedupId", "order-1"));
    expectOnly(queue(), "first");
  }

  public void xaIsRefused() throws Exception {
    XASession session = keep(new ActiveMQXAConnectionFactory(url).createXAConnection()).createXASession();
    XAResource resource = session.getXAResource();
    XATransactionId id = new XATransactionId();
    id.setGlobalTransactionId(new byte[] {1});
    id.setBranchQualifier(new byte[] {2});
    resource.start(id, XAResource.TMNOFLAGS);
    send(session, queue(), "lost");
    XAException error = fails(XAException.class, () -> resource.end(id, XAResource.TMSUCCESS));
    mentions(error, "no XA");
    equal(XAException.XA_RBROLLBACK, error.errorCode);
    equal(0, resource.recover(XAResource.TMSTARTRSCAN).length);
    expectOnly(queue());
  }

  public void repeatingSchedulesAndBlobsAreRefused() throws Exception {
    mentions(fails(JMSException.class, () -> send(queue(), text("x", "AMQ_SCHEDULED_CRON", "0 * * * *"))), "cron");
    mentions(fails(JMSException.class, () -> send(queue(), text("x", "AMQ_SCHEDULED_REPEAT", 3))), "repeating");
    Message blob = ((ActiveMQSession) session()).createBlobMessage(new java.io.File("never-opened").toURI().toURL());
    mentions(fails(JMSException.class, () -> send(queue(), blob)), "blob");
    expectOnly(queue());
  }

  public void refusalsHaveTheirJmsTypes() throws Exception {
    fails(InvalidDestinationException.class, () -> send(queue("*"), "x"));
    mentions(
        fails(InvalidSelectorException.class, () -> session().createConsumer(queue(), "a + 'b' = 'c'")), "column 5");
    mentions(fails(MessageFormatException.class, () -> send(queue(), "x".repeat((1 << 20) + 1))), "message_size");
    send(queue(), "x".repeat(1 << 20));
    equal(1 << 20, body(take(queue())).length());
  }

  public void aFrameThatIsTooLargeIsNotRetriedForEver() throws Exception {
    url = "failover:(" + url + ")";
    Action sending =
        () -> mentions(fails(MessageFormatException.class, () -> send(queue(), "x".repeat(8 << 20))), "limit");
    inBackground(sending).get(PATIENCE, TimeUnit.MILLISECONDS);
    expectOnly(queue());
  }

  public void aRefusedAsynchronousSendIsReported() throws Exception {
    Connection connection = connect("useAsyncSend=true");
    BlockingQueue<JMSException> errors = new LinkedBlockingQueue<>();
    connection.setExceptionListener(errors::add);
    open(connection, Session.AUTO_ACKNOWLEDGE).createProducer(queue()).send(text("x", "AMQ_SCHEDULED_REPEAT", 3));
    mentions(take(errors), "repeating");
    Session session = open(connection, Session.SESSION_TRANSACTED);
    send(session, queue(), "lost");
    session.createProducer(queue()).send(text("x", "AMQ_SCHEDULED_REPEAT", 3));
    mentions(fails(TransactionRolledBackException.class, session::commit), "repeating");
    expectOnly(queue());
  }

  public void aFullQueueRefusesASendThatWaits() throws Exception {
    Queue small = session().createQueue("small.refuses");
    String[] bodies = Collections.nCopies(100, KILOBYTE).toArray(String[] ::new);
    mentions(fails(ResourceAllocationException.class, () -> send(small, bodies)), "max_size");
    Session session = open(Session.SESSION_TRANSACTED);
    send(session, small, KILOBYTE);
    mentions(fails(ResourceAllocationException.class, session::commit), "max_size");
    take(small);
    send(small, KILOBYTE);
  }

  public void aFullQueueHoldsSendsBackWhileTheirConnectionDrainsIt() throws Exception {
    String[] bodies = Arrays.stream(numbers(2000)).map(number -> number + KILOBYTE).toArray(String[] ::new);
    Queue small = session().createQueue("small.holds");
    Connection connection = connect("useAsyncSend=true");
    Session session = open(connection, Session.AUTO_ACKNOWLEDGE);
    send(session, small, bodies);
    send(session, queue(), "passes");
    expectOnly(queue(), "passes");
    expect(session.createConsumer(small), bodies);
  }
}
