// Makes short strings and counts them, and prints how many seconds that took.
import java.util.HashMap;

public class Tally {
    static String word(long number) {
        return "w" + number * 7919 % 50000;
    }

    public static void main(String[] arguments) {
        long start = System.nanoTime();
        var counts = new HashMap<String, Integer>();
        for (long number = 0; number < 15000000; number++) {
            counts.merge(word(number), 1, Integer::sum);
        }
        System.out.println((System.nanoTime() - start) / 1e9);
    }
}
