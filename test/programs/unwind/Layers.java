// Spends its time in a compiled method. Prints a property that its user may have set.
public class Layers {
    static int leaf(int turns, String[] unused) {
        int sum = 0;
        for (int i = 0; i < turns; i++)
            sum = sum * 31 + i;
        return sum;
    }

    public static void main(String[] arguments) {
        int sum = 0;
        for (int i = 0; i < 8000; i++)
            sum ^= leaf(100000 + i, arguments);
        System.out.println(sum + " " + System.getProperty("from.user"));
    }
}
