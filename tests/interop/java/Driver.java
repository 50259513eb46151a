import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.InvocationTargetException;

/**
 * Runs cases on request, so that one JVM serves a whole test session. Reads "Class.method URL" and answers "passed" or
 * "failed TRACE". In between, a case may write "ask WHAT" and wait for a line in reply.
 */
public final class Driver {
  private static final BufferedReader input = new BufferedReader(new InputStreamReader(System.in));

  static String ask(String what) throws IOException {
    System.out.println("ask " + what);
    return input.readLine();
  }

  public static void main(String[] arguments) throws Exception {
    for (String line; (line = input.readLine()) != null;) {
      String[] request = line.split("[. ]", 3);
      try (Cases cases = (Cases) Class.forName(request[0]).getConstructor().newInstance()) {
        cases.url = request[2];
        cases.name = request[1];
        cases.getClass().getMethod(request[1]).invoke(cases);
      } catch (InvocationTargetException failure) {
        StringWriter trace = new StringWriter();
        failure.getCause().printStackTrace(new PrintWriter(trace));
        System.out.println("failed " + trace.toString().replace('\n', '|'));
        continue;
      }
      System.out.println("passed");
    }
    System.exit(0);
  }
}
