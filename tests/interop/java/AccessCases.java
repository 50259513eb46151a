import java.io.FileInputStream;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import javax.jms.*;
import javax.net.ssl.TrustManagerFactory;
import org.apache.activemq.ActiveMQSslConnectionFactory;

/**
 * Logins and rights, over TLS. The user shop may send to orders.> and receive from topic://prices.>; the user office
 * may send and receive anywhere.
 */
public class AccessCases extends Cases {
  private ActiveMQSslConnectionFactory trusting() throws Exception {
    KeyStore trusted = KeyStore.getInstance("PKCS12");
    trusted.load(null, null);
    try (FileInputStream file = new FileInputStream(Driver.ask("certificate"))) {
      trusted.setCertificateEntry("roost", CertificateFactory.getInstance("X.509").generateCertificate(file));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(trusted);
    ActiveMQSslConnectionFactory factory = new ActiveMQSslConnectionFactory(url);
    factory.setKeyAndTrustManagers(null, trust.getTrustManagers(), null);
    return factory;
  }

  private Connection logIn(String user, String password) throws Exception {
    Connection connection = keep(trusting().createConnection(user, password));
    connection.setClientID(name + "." + user);
    connection.start();
    return connection;
  }

  private Session as(String user) throws Exception {
    return open(logIn(user, user.toUpperCase() + " PASSWORD"), Session.AUTO_ACKNOWLEDGE);
  }

  public void onlyTheRightPasswordGetsIn() throws Exception {
    fails(JMSSecurityException.class, () -> logIn("shop", "wrong"));
    fails(JMSSecurityException.class, () -> logIn(null, null));
    Session shop = as("shop");
    Message order = shop.createTextMessage("x".repeat(3 << 20));
    order.setStringProperty("JMSXUserID", "office");
    shop.createProducer(shop.createQueue("orders.new")).send(order);
    Session office = as("office");
    Message got = take(office.createConsumer(office.createQueue("orders.new")));
    equal(List.of(3 << 20, "shop"), List.of(body(got).length(), got.getStringProperty("JMSXUserID")));
  }

  public void rightsCannotBeGotAround() throws Exception {
    Session shop = as("shop");
    MessageProducer anywhere = shop.createProducer(null);
    for (String forbidden : List.of("payroll", "orders.a,payroll", "orders.a,topic://prices.x")) {
      fails(JMSSecurityException.class, () -> shop.createProducer(shop.createQueue(forbidden)));
      fails(JMSSecurityException.class, () -> anywhere.send(shop.createQueue(forbidden), shop.createMessage()));
    }
    for (String forbidden : List.of(">", "*.eu", "prices.eu,queue://payroll")) {
      fails(JMSSecurityException.class, () -> shop.createConsumer(shop.createTopic(forbidden)));
    }
    fails(JMSSecurityException.class, () -> shop.createBrowser(shop.createQueue("payroll")).getEnumeration());
    MessageConsumer prices = shop.createConsumer(shop.createTopic("prices.*"));
    send(as("office"), shop.createTopic("prices.eu"), "allowed");
    expect(prices, "allowed");
  }

  public void aSubscriptionStaysItsUsers() throws Exception {
    Connection office = logIn("office", "OFFICE PASSWORD");
    Session session = open(office, Session.AUTO_ACKNOWLEDGE);
    Topic prices = session.createTopic("prices.kept");
    session.createDurableSubscriber(prices, "s");
    office.close();
    Connection shop = keep(trusting().createConnection("shop", "SHOP PASSWORD"));
    shop.setClientID(name + ".office");
    Session intruding = open(shop, Session.AUTO_ACKNOWLEDGE);
    fails(JMSSecurityException.class, () -> intruding.createDurableSubscriber(prices, "s"));
    fails(JMSSecurityException.class, () -> intruding.unsubscribe("s"));
  }
}
