// Emulates an illegal instruction in its handler, by changing the saved registers and signal
// mask. The interrupted code must resume with those changes.
#include "burn.h"
#include "host.h"
#include FOR_CPU(assembly.h)

static void emulate(int signo, siginfo_t *info, void *opaque)
{
    ucontext_t *context = opaque;
    MUST(info->si_addr == (void *)CONTEXT_PC(context));
    emulate_additions(context);
    sigaddset(&context->uc_sigmask, SIGUSR2);
}

int main(void)
{
    install_altstack(32 * 1024);
    for (int round = 1; round <= 250; round++) {
        set_info_handler(SIGILL, emulate, round % 2 ? SA_ONSTACK : 0);
        for (int i = 0; i < 20; i++) {
            int general = round, vector;
            sigset_t mask;
            unblock_all_signals();
            add_by_illegal_instruction(&general, &vector);
            CHECK(general == round + 1 && vector == round + 2, "the edited registers were lost");
            MUST(sigprocmask(SIG_SETMASK, NULL, &mask) == 0 && sigismember(&mask, SIGUSR2));
        }
        burn(MS);
    }
    puts("every edit took effect");
}
