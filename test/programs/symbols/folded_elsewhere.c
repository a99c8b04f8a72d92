// Compiled twice under two names, so that a linker finds the same code in two units.
void NAME(long turns)
{
    for (volatile long i = 0; i < turns; i++)
        continue;
}
