import java.nio.ByteBuffer;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.jms.BytesMessage;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.Session;

/** The messages and checks that the Java programs share. */
class Workload {
  static final int BODY_BYTES = 256;
  static final long PATIENCE_MS = 120_000;

  interface Step {
    void run() throws Exception;
  }

  static Message numbered(Session session, int number) throws JMSException {
    BytesMessage message = session.createBytesMessage();
    message.writeBytes(ByteBuffer.allocate(BODY_BYTES).putInt(number).array());
    return message;
  }

  static int numberOf(Message message) throws JMSException {
    require(message != null, "a message is missing");
    return ((BytesMessage) message).readInt();
  }

  static void await(CountDownLatch latch) {
    orHalt(() -> require(latch.await(PATIENCE_MS, TimeUnit.MILLISECONDS), "timed out"));
  }

  static double secondsSince(long nanoTime) {
    return (System.nanoTime() - nanoTime) / 1e9;
  }

  static void require(boolean holds, String failure) {
    if (!holds) throw new IllegalStateException(failure);
  }

  /** For listeners, whose exceptions the client would turn into redeliveries. */
  static void orHalt(Step step) {
    try {
      step.run();
    } catch (Exception failure) {
      halt(failure);
    }
  }

  static void haltOnAnyFailure() {
    Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> halt(failure));
  }

  private static void halt(Throwable failure) {
    failure.printStackTrace();
    Runtime.getRuntime().halt(1);
  }
}
