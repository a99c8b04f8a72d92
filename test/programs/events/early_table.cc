// A library that allocates before the program's constructors and the agent's.
char *table = new char[30 << 20];
