// Single steps, on the CPU at hand.
#include "cpu.h"
#include FOR_CPU(steps.h)
