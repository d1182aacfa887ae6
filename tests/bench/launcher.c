/* launcher ssbd|plain COMMAND... runs a command with or without store bypass disabled. */
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3 || (strcmp(argv[1], "ssbd") == 0 &&
                     prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS, PR_SPEC_DISABLE, 0, 0)))
        return 1;
    return execv(argv[2], argv + 2);
}
