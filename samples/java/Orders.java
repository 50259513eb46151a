// Sends three orders in one transaction and receives them, with the stock ActiveMQ client. In roost.toml:
//
//   [listen]
//   openwire = "127.0.0.1:61616"
//   anonymous = true
//
// With Debian's libactivemq-java and default-jdk-headless:
//
//   jars=$(printf '/usr/share/java/%s.jar:' activemq-client geronimo-jms_1.1_spec \
//     geronimo-j2ee-management-1.1-spec hawtbuf slf4j-api slf4j-nop)
//   java -cp "$jars" Orders.java tcp://127.0.0.1:61616
import javax.jms.*;
import org.apache.activemq.ActiveMQConnectionFactory;

public class Orders {
  public static void main(String[] arguments) throws JMSException {
    String url = arguments.length > 0 ? arguments[0] : "tcp://127.0.0.1:61616";
    Connection connection = new ActiveMQConnectionFactory(url).createConnection();
    try {
      connection.start();
      Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
      Queue orders = session.createQueue("samples.orders");

      MessageProducer producer = session.createProducer(orders);
      for (int number = 1; number <= 3; ++number) {
        MapMessage order = session.createMapMessage();
        order.setInt("number", number);
        order.setLong("cents", 250L * number);
        producer.send(order);
      }
      session.commit(); // returns once all three are on disk
      System.out.println("sent 3 orders");

      MessageConsumer consumer = session.createConsumer(orders);
      for (int count = 0; count < 3; ++count) {
        MapMessage order = (MapMessage) consumer.receive();
        System.out.println("order " + order.getInt("number") + ": " + order.getLong("cents") + " cents");
      }
      session.commit(); // without this, they would return to the queue
    } finally {
      connection.close();
    }
  }
}
