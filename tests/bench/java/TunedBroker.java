import java.io.File;
import java.util.Scanner;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;

/**
 * ActiveMQ with the fastest settings that still sync every commit. As a program, {@code TunedBroker FOLDER URL} serves
 * until its input ends, and answers each line, a queue's name, with that queue's depth.
 */
public class TunedBroker {
  static BrokerService create(String folder) throws Exception {
    BrokerService broker = new BrokerService();
    broker.setDataDirectoryFile(new File(folder));
    broker.setUseJmx(false);
    broker.setAdvisorySupport(false);

    PolicyEntry everyDestination = new PolicyEntry();
    everyDestination.setExpireMessagesPeriod(0);
    everyDestination.setOptimizedDispatch(true);
    broker.setDestinationPolicy(new PolicyMap());
    broker.getDestinationPolicy().setDefaultEntry(everyDestination);

    KahaDBPersistenceAdapter store = (KahaDBPersistenceAdapter) broker.getPersistenceAdapter();
    store.setIndexCacheSize(100_000);
    store.setPreallocationStrategy("zeros");
    return broker;
  }

  static long depth(BrokerService broker, String queue) throws Exception {
    return broker.getDestination(new ActiveMQQueue(queue)).getDestinationStatistics().getMessages().getCount();
  }

  public static void main(String[] arguments) throws Exception {
    Workload.haltOnAnyFailure();
    BrokerService broker = create(arguments[0]);
    broker.addConnector(arguments[1]);
    broker.start();
    for (Scanner input = new Scanner(System.in); input.hasNextLine();) {
      System.out.println(depth(broker, input.nextLine()));
    }
    broker.stop();
  }
}
