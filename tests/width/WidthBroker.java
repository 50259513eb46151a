import java.util.Scanner;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.command.ActiveMQQueue;

/**
 * {@code WidthBroker FOLDER URL...} is TunedBroker with delays, whole-queue browsing, and priority order in the queues
 * named {@code priorities.>}, so that the other queues do not pay for it.
 */
public class WidthBroker {
  public static void main(String[] arguments) throws Exception {
    Workload.haltOnAnyFailure();
    BrokerService broker = TunedBroker.create(arguments[0]);
    broker.setSchedulerSupport(true);
    broker.getDestinationPolicy().getDefaultEntry().setMaxBrowsePageSize(1_000_000);

    PolicyEntry prioritized = new PolicyEntry();
    prioritized.setExpireMessagesPeriod(0);
    prioritized.setOptimizedDispatch(true);
    prioritized.setPrioritizedMessages(true);
    broker.getDestinationPolicy().put(new ActiveMQQueue("priorities.>"), prioritized);

    for (int index = 1; index < arguments.length; ++index) broker.addConnector(arguments[index]);
    broker.start();
    for (Scanner input = new Scanner(System.in); input.hasNextLine();) {
      System.out.println(TunedBroker.depth(broker, input.nextLine()));
    }
    broker.stop();
  }
}
