#include "coord/judge/log_rules.h"

#include "coord/judge/log_case.h"

void log_rules_judge(struct record *record)
{
    struct log_case run;
    log_case_open(&run, record);
    log_failures_judge(&run);
    log_agreement_judge(&run);
    if (run.crossing != CROSSING_NO)
        log_network_judge(&run);
    log_case_close(&run);
}
