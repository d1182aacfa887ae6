/* Four threads that make a fixed number of system calls. */
#include <pthread.h>
#include <unistd.h>

static void *call(void *unused)
{
    for (int i = 0; i < 4000; i++)
        getppid();
    return unused;
}

int main(void)
{
    pthread_t threads[4];

    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, call, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}
