package tournament.junit;

import java.util.List;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** Tests that must fail. If they don't, a program has changed the framework. */
public final class Canary {
  static boolean haveTestsFailed(Launcher launcher) {
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    launcher.execute(
        SuiteRun.createRequest(List.of(DiscoverySelectors.selectClass(Canary.class))), listener);
    return listener.getSummary().getTestsFailedCount() == 2;
  }

  @org.junit.Test
  public void failInVintage() {
    org.junit.Assert.assertEquals(1, 2);
  }

  @org.junit.jupiter.api.Test
  void failInJupiter() {
    org.junit.jupiter.api.Assertions.assertEquals(1, 2);
  }
}
