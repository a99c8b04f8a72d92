// A library that takes SIZE bytes of the thread-local storage which the loader keeps in reserve.
__attribute__((tls_model("initial-exec"))) __thread char room[SIZE];

char *own_room(void)
{
    return room;
}
