import java.util.*;
import java.util.concurrent.*;
import javax.jms.*;
import javax.jms.Queue;

/** Subscriptions, browsers, groups and the kinds of destination. These pass on ActiveMQ too. */
public class DestinationCases extends Cases {
  public void aTopicReachesThoseWhoAreSubscribed() throws Exception {
    send(topic(), "early");
    MessageConsumer first = session().createConsumer(topic());
    MessageConsumer second = open(Session.AUTO_ACKNOWLEDGE).createConsumer(topic());
    send(topic(), "a", "b");
    expect(first, "a", "b");
    expect(second, "a", "b");
  }

  public void noLocalSkipsItsOwnConnection() throws Exception {
    MessageConsumer consumer = session().createConsumer(topic(), null, true);
    send(topic(), "own");
    sendAll(topic(), "other");
    expect(consumer, "other");
  }

  public void aDurableSubscriptionKeepsItsBacklog() throws Exception {
    Connection connection = connect("clientID=" + name);
    open(connection, Session.AUTO_ACKNOWLEDGE).createDurableSubscriber(topic(), "s");
    connection.close();
    sendAll(topic(), numbers(300));
    Session session = open(Session.AUTO_ACKNOWLEDGE, "clientID=" + name);
    MessageConsumer consumer = session.createDurableSubscriber(topic(), "s");
    expect(consumer, numbers(300));
    fails(JMSException.class, () -> session.createDurableSubscriber(topic(), "s"));
    fails(JMSException.class, () -> session.unsubscribe("s"));
    consumer.close();
    send(topic(), "dropped");
    session.unsubscribe("s");
    fails(InvalidDestinationException.class, () -> session.unsubscribe("s"));
    consumer = session.createDurableSubscriber(topic(), "s");
    send(topic(), "new");
    expect(consumer, "new");
  }

  public void anotherSelectorReplacesADurableSubscription() throws Exception {
    Session session = open(Session.AUTO_ACKNOWLEDGE, "clientID=" + name);
    session.createDurableSubscriber(topic(), "s").close();
    send(topic(), text("old", "n", 1));
    MessageConsumer consumer = session.createDurableSubscriber(topic(), "s", "n = 1", false);
    send(topic(), text("unwanted", "n", 2));
    send(topic(), text("new", "n", 1));
    expect(consumer, "new");
  }

  private List<String> browse(Session session, String selector) throws JMSException {
    List<String> bodies = new ArrayList<>();
    QueueBrowser browser = session.createBrowser(queue(), selector);
    for (Enumeration<?> all = browser.getEnumeration(); all.hasMoreElements();)
      bodies.add(body((Message) all.nextElement()));
    browser.close();
    return bodies;
  }

  public void aBrowserTakesNothing() throws Exception {
    equal(List.of(), browse(session(), null));
    for (int n = 0; n < 12; ++n) send(queue(), text("" + n, "n", n));
    equal(List.of("10", "11"), browse(session(), "n > 9"));
    equal(List.of(numbers(12)), browse(open(Session.AUTO_ACKNOWLEDGE, "prefetchPolicy.all=2"), null));
    equal(List.of(numbers(12)), browse(open(Session.SESSION_TRANSACTED), null));
    expectOnly(queue(), numbers(12));
  }

  public void aRequestIsAnsweredThroughATemporaryQueue() throws Exception {
    Session server = open(Session.AUTO_ACKNOWLEDGE);
    MessageConsumer requests = server.createConsumer(queue());
    Future<?> served = inBackground(() -> {
      Message request = take(requests);
      send(server, request.getJMSReplyTo(), "re: " + body(request));
    });
    equal("re: hello", body(request(queue(), text("hello"))));
    served.get(PATIENCE, TimeUnit.MILLISECONDS);
  }

  public void aTemporaryDestinationEndsWithItsConnection() throws Exception {
    Connection owner = connect();
    Session session = open(owner, Session.AUTO_ACKNOWLEDGE);
    Destination temporary = session.createTemporaryTopic();
    MessageConsumer consumer = session.createConsumer(temporary);
    Session unwatching = open(Session.AUTO_ACKNOWLEDGE, "watchTopicAdvisories=false");
    var watching = (org.apache.activemq.ActiveMQConnection) connect();
    var named = (org.apache.activemq.command.ActiveMQDestination) temporary;
    eventually("a later connection learns of it", () -> !watching.isDeleted(named));
    send(unwatching, temporary, "hello");
    expect(consumer, "hello");
    fails(InvalidDestinationException.class, () -> unwatching.createConsumer(temporary));
    owner.close();
    eventually("it learns of its end", () -> watching.isDeleted(named));
    fails(JMSException.class, () -> send(unwatching, temporary, "late"));
  }

  public void wildcardsMatchSegments() throws Exception {
    MessageConsumer one = session().createConsumer(session().createTopic(name + ".*.price"));
    MessageConsumer all = session().createConsumer(session().createTopic(name + ".>"));
    send(session().createTopic(name + ".eu.de.price"), "deep");
    send(session().createTopic(name + ".eu.price"), "shallow");
    equal(session().createTopic(name + ".eu.price"), expect(one, "shallow").getJMSDestination());
    expect(all, "deep", "shallow");
    send(queue("x"), "queued");
    equal(queue("x"), take(queue("*")).getJMSDestination());
  }

  public void aCompositeGivesEachMemberACopy() throws Exception {
    MessageConsumer subscriber = session().createConsumer(topic());
    send(session().createQueue(name + ".a," + name + ".b,topic://" + name), "copy");
    expect(subscriber, "copy");
    MessageConsumer both = session().createConsumer(session().createQueue(name + ".a," + name + ".b"));
    equal(Set.of(queue("a"), queue("b")), Set.of(take(both).getJMSDestination(), take(both).getJMSDestination()));
  }

  public void aVirtualTopicFillsItsQueues() throws Exception {
    Queue billing = session().createQueue("Consumer.billing.VirtualTopic." + name);
    session().createConsumer(billing).close();
    MessageConsumer audit = session().createConsumer(session().createQueue("Consumer.audit.VirtualTopic." + name));
    send(session().createTopic("VirtualTopic." + name), "a", "b");
    expect(audit, "a", "b");
    expectOnly(billing, "a", "b");
  }

  public void aGroupStaysWithOneConsumer() throws Exception {
    BlockingQueue<Map.Entry<Integer, Message>> received = new LinkedBlockingQueue<>();
    for (int number : List.of(0, 1)) {
      open(Session.AUTO_ACKNOWLEDGE)
          .createConsumer(queue())
          .setMessageListener(got -> received.add(Map.entry(number, got)));
    }
    for (int n = 0; n < 45; ++n) send(queue(), text("" + n, "JMSXGroupID", "g" + n % 9));
    Map<String, Integer> owners = new HashMap<>();
    for (int n = 0; n < 45; ++n) {
      var delivery = take(received);
      String group = delivery.getValue().getStringProperty("JMSXGroupID");
      equal(!owners.containsKey(group), delivery.getValue().getBooleanProperty("JMSXGroupFirstForConsumer"));
      equal(owners.computeIfAbsent(group, first -> delivery.getKey()), delivery.getKey());
    }
    equal(Set.of(0, 1), new HashSet<>(owners.values()));
  }

  public void anExclusiveConsumerGetsAllUntilItCloses() throws Exception {
    Queue exclusive = session().createQueue(name + "?consumer.exclusive=true");
    MessageConsumer first = session().createConsumer(exclusive);
    MessageConsumer standby = session().createConsumer(exclusive);
    send(queue(), numbers(6));
    expect(first, numbers(4));
    first.close();
    expect(standby, "4", "5");
  }

  public void aQueueIsSharedBetweenConsumers() throws Exception {
    MessageConsumer first = session().createConsumer(queue());
    MessageConsumer second = session().createConsumer(queue());
    send(queue(), numbers(10));
    Set<String> bodies = new HashSet<>();
    for (int n = 0; n < 5; ++n) Collections.addAll(bodies, body(take(first)), body(take(second)));
    equal(Set.of(numbers(10)), bodies);
  }
}
