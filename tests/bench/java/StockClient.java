import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.CountDownLatch;
import javax.jms.Connection;
import javax.jms.DeliveryMode;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.Session;
import javax.jms.TextMessage;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;

/**
 * ActiveMQ's client with its default settings, against any broker. Each line of input is a run:
 *
 * <pre>
 * URL stream persistent|memory PRODUCERS CONSUMERS COUNT    prints the rate; several consumers share a topic
 * URL request persistent|memory COUNT                       prints p50 and p99 in seconds
 * URL find QUEUE TEXT [SELECTOR]                            prints the seconds until TEXT, which must come first
 * </pre>
 *
 * A run connects, prints "ready", and waits for a line before it starts and another before it disconnects, so that the
 * caller can measure the broker's CPU time over the timed part alone.
 */
public class StockClient {
  private static final Scanner input = new Scanner(System.in);

  private final ActiveMQConnectionFactory factory;
  private final List<Connection> connections = new ArrayList<>();

  StockClient(String url) {
    factory = new ActiveMQConnectionFactory(url);
  }

  private Session connect() throws JMSException {
    Connection connection = factory.createConnection();
    connections.add(connection);
    connection.start();
    return connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  private static MessageProducer producer(Session session, Destination destination, String mode) throws JMSException {
    MessageProducer producer = session.createProducer(destination);
    producer.setDeliveryMode(mode.equals("persistent") ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT);
    return producer;
  }

  private static long begin() {
    System.out.println("ready");
    input.nextLine();
    return System.nanoTime();
  }

  /** Producer p sends p, p + producers and so on, and each consumer must see them all in that order. */
  private String stream(String mode, int producers, int consumers, int count) throws Exception {
    Destination destination = consumers > 1 ? new ActiveMQTopic("stream") : new ActiveMQQueue("stream");
    CountDownLatch finished = new CountDownLatch(consumers * producers);
    for (int index = 0; index < consumers; index++) {
      int[] received = new int[producers];
      connect().createConsumer(destination).setMessageListener(message -> Workload.orHalt(() -> {
        int number = Workload.numberOf(message);
        Workload.require(number / producers == received[number % producers]++, "a message came out of order");
        if (number + producers >= count) finished.countDown();
      }));
    }
    List<Thread> senders = new ArrayList<>();
    for (int index = 0; index < producers; index++) {
      int first = index;
      Session session = connect();
      MessageProducer producer = producer(session, destination, mode);
      senders.add(new Thread(() -> Workload.orHalt(() -> {
        for (int number = first; number < count; number += producers) producer.send(Workload.numbered(session, number));
      })));
    }
    long start = begin();
    for (Thread sender : senders) sender.start();
    Workload.await(finished);
    double rate = count / Workload.secondsSince(start);
    for (Thread sender : senders) sender.join();
    return String.valueOf(rate);
  }

  /** Through two ordinary queues, as a temporary one would not persist the reply. */
  private String request(String mode, int count) throws Exception {
    Destination requests = new ActiveMQQueue("in");
    Destination replies = new ActiveMQQueue("out");
    Session serving = connect();
    MessageProducer responder = producer(serving, replies, mode);
    serving.createConsumer(requests).setMessageListener(
        request -> Workload.orHalt(() -> responder.send(Workload.numbered(serving, Workload.numberOf(request)))));
    Session asking = connect();
    MessageProducer requester = producer(asking, requests, mode);
    MessageConsumer answers = asking.createConsumer(replies);

    double[] times = new double[count];
    begin();
    for (int number = 0; number < count; number++) {
      long start = System.nanoTime();
      requester.send(Workload.numbered(asking, number));
      Workload.require(Workload.numberOf(answers.receive(Workload.PATIENCE_MS)) == number, "the wrong reply came");
      times[number] = Workload.secondsSince(start);
    }
    Arrays.sort(times);
    return times[(count - 1) / 2] + " " + times[(count - 1) * 99 / 100];
  }

  private String find(String queue, String text, String selector) throws Exception {
    Session session = connect();
    long start = begin();
    Message first = session.createConsumer(new ActiveMQQueue(queue), selector).receive(Workload.PATIENCE_MS);
    double seconds = Workload.secondsSince(start);
    Workload.require(first instanceof TextMessage found && found.getText().equals(text), "another message came first");
    return String.valueOf(seconds);
  }

  private String run(String command, Scanner words) throws Exception {
    return switch (command) {
      case "stream" -> stream(words.next(), words.nextInt(), words.nextInt(), words.nextInt());
      case "request" -> request(words.next(), words.nextInt());
      case "find" -> find(words.next(), words.next(), words.hasNext() ? words.nextLine() : null);
      default -> throw new IllegalArgumentException(command);
    };
  }

  public static void main(String[] arguments) throws Exception {
    Workload.haltOnAnyFailure();
    while (input.hasNextLine()) {
      Scanner words = new Scanner(input.nextLine());
      StockClient client = new StockClient(words.next());
      System.out.println(client.run(words.next(), words));
      input.nextLine();
      for (Connection connection : client.connections) connection.close();
      System.out.println("closed");
    }
  }
}
