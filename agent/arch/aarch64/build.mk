# Landing pads and signed return addresses, so that the agent weakens no host that has them. Older
# CPUs pass over these instructions.
ARCH_FLAGS := -mbranch-protection=standard
