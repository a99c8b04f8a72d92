// A library that takes SIZE bytes of the thread-local storage which the loader keeps in reserve.
#ifndef SIZE
#define SIZE 64
#endif

__attribute__((tls_model("initial-exec"))) __thread char room[SIZE];

char *own_room(void)
{
    return room;
}
