// Computes and makes garbage on two threads, and relies on the JVM's own use of SIGSEGV for null
// checks and stack overflows.
public class Work {
    static long hotLoop(int rounds) {
        long state = 1;
        for (int i = 0; i < rounds; i++)
            state = state * 31 + i;
        return state;
    }

    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    static void work() {
        long total = 0;
        for (int i = 0; i < 5000; i++) {
            String text = i % 100 == 99 ? null : "x".repeat(20000 + i);
            try {
                total += hotLoop(100000) + text.length();
                if (i % 1000 == 0)
                    descend(0);
            } catch (NullPointerException | StackOverflowError expected) {
                total++;
            }
        }
        System.out.println(total);
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread other = new Thread(Work::work);
        other.start();
        work();
        other.join();
    }
}
