/*
 * What a developer would write with Google Benchmark: a system call, and then the given code.
 * Usage: peer [benchmark options] HEX:ENTRY... Each argument becomes one benchmark.
 */
#include <benchmark/benchmark.h>
#include <string>
#include <sys/mman.h>
#include <sys/syscall.h>

static void after_a_system_call(benchmark::State &state, const unsigned char *entry)
{
    while (state.KeepRunning()) {
        long number = SYS_getppid;
        /* The sequences may change any register that a callee may, and the call must spare the red
         * zone. */
        __asm__ volatile("syscall; sub $128, %%rsp; call *%1; add $128, %%rsp"
                         : "+a"(number)
                         : "b"(entry)
                         : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "memory");
    }
}

int main(int argc, char **argv)
{
    benchmark::Initialize(&argc, argv);
    for (int i = 1; i < argc; i++) {
        const std::string text = argv[i];
        const size_t colon = text.find(':');
        auto *code = static_cast<unsigned char *>(mmap(nullptr, text.size(),
                                                       PROT_READ | PROT_WRITE | PROT_EXEC,
                                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        for (size_t at = 0; at < colon; at += 2)
            code[at / 2] = static_cast<unsigned char>(std::stoi(text.substr(at, 2), nullptr, 16));
        benchmark::RegisterBenchmark(std::to_string(i).c_str(), after_a_system_call,
                                     code + std::stoi(text.substr(colon + 1)));
    }
    benchmark::RunSpecifiedBenchmarks();
}
