// What a slow disk did to the program and to its profile.
#include "health/parts.h"

// Shorter waits are those of any disk.
#define NOTABLE_WAIT_NS (100 * NS_PER_MS)
#define NOTABLE_WAIT_SHARE 0.02
#define NOTABLE_ACCESS_NS NS_PER_SECOND

void diagnose_disk(const struct diagnosis *d)
{
    struct status_record disk = d->run->status;
    bool has_lost = d->run->lost_samples && disk.longest_access_ns >= NOTABLE_WAIT_NS;
    bool has_waited = disk.disk_wait_ns >= NOTABLE_WAIT_NS &&
                      (disk.postponed_flushes ||
                       share_of(disk.disk_wait_ns, d->run->duration_ns * d->run->processes) >=
                           NOTABLE_WAIT_SHARE);
    struct text_list *list = has_lost ? d->warnings : d->notes;
    const char *loss = has_lost ? " Samples that found no room meanwhile were dropped." : "";
    if (!disk.writer_thread && (has_waited || has_lost))
        diagnosis_add(
            d, list,
            "The dump's disk was slow, and held the program up for %s in all and %s at "
            "most%s.%s Put the dump on a faster disk, or set SAMPLER_WRITER=thread, with "
            "which a process waits only as it starts and ends.",
            format_duration(disk.disk_wait_ns).text, format_duration(disk.longest_access_ns).text,
            disk.postponed_flushes ? "; to keep it to that, it was written less often" : "", loss);
    else if (has_waited)
        diagnosis_add(d, list,
                      "The dump's disk was slow, and held the program up for %s where a process "
                      "was starting or could not have a writer thread.%s Put the dump on a faster "
                      "disk.",
                      format_duration(disk.disk_wait_ns).text, loss);
    else if (has_lost || (disk.writer_thread && disk.longest_access_ns >= NOTABLE_ACCESS_NS))
        diagnosis_add(d, list,
                      "The dump's disk took up to %s to answer, which the writer thread kept from "
                      "the program.%s%s",
                      format_duration(disk.longest_access_ns).text, loss,
                      has_lost ? " Put the dump on a faster disk, or raise SAMPLER_BUFFER." : "");
    if (disk.writer_thread && has_outcome(d->recording, OUTCOME_KILLED) && !is_attached(d))
        diagnosis_add(
            d, d->notes,
            "With SAMPLER_WRITER=thread, a process also seems to have been killed if the "
            "disk did not answer as it ended; the agent warns of that on standard error.");
}
