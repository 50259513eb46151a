import java.util.*;
import java.util.concurrent.*;
import javax.jms.*;
import javax.jms.Queue;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQQueue;
import org.springframework.jms.listener.*;

/** Spring's listener container on ActiveMQ over TCP. Usage: SpringPeer URL. Its commands are those of amqp_peer.cpp. */
public class SpringPeer {
    private final ActiveMQConnectionFactory factory;

    SpringPeer(String url) {
        factory = new ActiveMQConnectionFactory(url);
        factory.setCopyMessageOnSend(false);
        factory.setWatchTopicAdvisories(false);
        factory.setAlwaysSessionAsync(false);
    }

    public static void main(String[] arguments) throws Exception {
        SpringPeer peer = new SpringPeer(arguments[0]);
        try (Scanner input = new Scanner(System.in)) {
            while (input.hasNext()) {
                String command = input.next();
                String name = input.next();
                Queue source = new ActiveMQQueue(name);
                Queue target = new ActiveMQQueue(name + ".out");
                int count = input.nextInt();
                double seconds = 0;
                switch (command) {
                    case "fill" -> peer.fill(source, count);
                    case "verify" -> peer.verify(source, target, count);
                    default -> seconds = peer.relay(source, target, count, input.nextInt(), input.nextInt());
                }
                System.out.println(seconds);
            }
        } catch (Exception error) {
            error.printStackTrace();
            System.exit(1);
        }
    }

    void fill(Queue queue, int count) throws JMSException {
        Connection connection = factory.createConnection();
        Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
        MessageProducer producer = session.createProducer(queue);
        for (int number = 0; number < count; number++) {
            producer.send(session.createTextMessage(String.format("%-256d", number)));
            if ((count - number) % 1000 == 1) session.commit();
        }
        connection.close();
    }

    /** A container for each connection, since the broker syncs the commits of one connection one by one. */
    double relay(Queue source, Queue target, int count, int connections, int prefetch) throws Exception {
        factory.getPrefetchPolicy().setQueuePrefetch(prefetch);
        Phaser gate = new Phaser(1);
        CountDownLatch left = new CountDownLatch(count);
        List<Relay> relays = new ArrayList<>();
        while (relays.size() < connections) relays.add(new Relay(source, target, gate, left));
        while (!relays.stream().allMatch(Relay::isRegisteredWithDestination)) Thread.sleep(5);
        long start = System.nanoTime();
        gate.arrive();
        if (!left.await(10, TimeUnit.MINUTES)) throw new TimeoutException();
        long end = System.nanoTime();
        relays.parallelStream().forEach(Relay::shutdown);
        return (end - start) / 1e9;
    }

    void verify(Queue source, Queue target, int count) throws JMSException {
        factory.getPrefetchPolicy().setQueuePrefetch(1000);
        Connection connection = factory.createConnection();
        connection.start();
        Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
        MessageConsumer outputs = session.createConsumer(target);
        Set<String> seen = new HashSet<>();
        while (seen.size() < count) {
            TextMessage output = (TextMessage) outputs.receive(60_000);
            if (output == null || !seen.add(output.getText().trim())) throw new JMSException("lost or repeated");
            if ((count - seen.size()) % 100 == 0) session.commit();
        }
        if (outputs.receive(200) != null || session.createConsumer(source).receive(200) != null) {
            throw new JMSException("messages are left over");
        }
        connection.close();
    }

    private class Relay extends DefaultMessageListenerContainer {
        private final CountDownLatch left;
        private MessageProducer producer;

        Relay(Queue source, Queue target, Phaser gate, CountDownLatch left) {
            this.left = left;
            setConnectionFactory(factory);
            setDestination(source);
            setSessionTransacted(true);
            setCacheLevel(CACHE_CONSUMER);
            setReceiveTimeout(100);
            setMessageListener((SessionAwareMessageListener<TextMessage>) (input, session) -> {
                gate.awaitAdvance(0);
                if (producer == null) producer = session.createProducer(target);
                producer.send(session.createTextMessage(input.getText()));
            });
            afterPropertiesSet();
            start();
        }

        @Override
        protected void commitIfNecessary(Session session, Message message) throws JMSException {
            super.commitIfNecessary(session, message);
            if (message != null) left.countDown();
        }
    }
}
