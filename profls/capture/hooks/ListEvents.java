// Prints the events of a JFR recording as lines of JSON: `java ListEvents.java RECORDING`.
// `jfr print --json` would write over a kilobyte for every frame of every event. Here a stack is written once.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedWriter;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Instant;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.StringJoiner;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;

public class ListEvents {
    private static final PrintWriter out = new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out)));
    private static final Map<RecordedStackTrace, Integer> stackNumbers = new IdentityHashMap<>();

    public static void main(String[] arguments) throws Exception {
        try (RecordingFile recording = new RecordingFile(Path.of(arguments[0]))) {
            while (recording.hasMoreEvents()) {
                printEvent(recording.readEvent());
            }
        }
        out.flush();
    }

    private static void printEvent(RecordedEvent event) {
        RecordedThread thread = threadOf(event);
        Instant start = event.getStartTime();
        int stack = printStackOnce(event.getStackTrace());
        out.println("[\"event\"," + quoted(event.getEventType().getName())
                + "," + (start.getEpochSecond() * 1_000_000_000L + start.getNano())
                + "," + amountOf(event)
                + "," + (thread == null ? 0 : thread.getJavaThreadId())
                + "," + quoted(thread == null ? null : thread.getJavaName())
                + "," + stack + "]");
    }

    private static RecordedThread threadOf(RecordedEvent event) {
        if (event.hasField("sampledThread")) {
            return event.getThread("sampledThread");
        }
        return event.hasField("thread") ? event.getThread("thread") : event.getThread();
    }

    // In bytes for an allocation, and otherwise in nanoseconds.
    private static long amountOf(RecordedEvent event) {
        return switch (event.getEventType().getName()) {
            case "jdk.ObjectAllocationSample" -> event.getLong("weight");
            case "jdk.GarbageCollection" -> event.getDuration("sumOfPauses").toNanos();
            default -> event.getDuration().toNanos();
        };
    }

    // Returns the stack's number, which counts from 1, or 0 if there is none.
    private static int printStackOnce(RecordedStackTrace stack) {
        if (stack == null) {
            return 0;
        }
        if (!stackNumbers.containsKey(stack)) {
            stackNumbers.put(stack, stackNumbers.size() + 1);
            StringJoiner frames = new StringJoiner(",");
            for (RecordedFrame frame : stack.getFrames()) {
                RecordedMethod method = frame.getMethod();
                if (method != null && !method.isHidden()) {
                    String owner = method.getType().getName().replace('.', '/');
                    frames.add("[" + quoted(method.getName()) + "," + quoted(owner) + "," + frame.getLineNumber() + "]");
                }
            }
            out.println("[\"stack\"," + stack.isTruncated() + ",[" + frames + "]]");
        }
        return stackNumbers.get(stack);
    }

    // In ASCII, so that the system's encoding does not matter. Half of a surrogate pair would be invalid JSON.
    private static String quoted(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        String wellFormed = text == null ? "" : new String(text.getBytes(UTF_8), UTF_8);
        for (char each : wellFormed.toCharArray()) {
            boolean isPlain = each >= ' ' && each <= '~' && each != '"' && each != '\\';
            quoted.append(isPlain ? String.valueOf(each) : String.format("\\u%04x", (int) each));
        }
        return quoted.append('"').toString();
    }
}
