// Spends its time in JIT-compiled methods.
public class Hot {
    static int innerLoop(int turns) {
        int sum = 0;
        for (int i = 0; i < turns; i++)
            sum = sum * 31 + i;
        return sum;
    }

    public static void main(String[] arguments) {
        int sum = 0;
        for (int i = 0; i < 6000; i++)
            sum ^= innerLoop(100000 + i);
        System.out.println(ProcessHandle.current().pid() + " " + sum);
    }
}
