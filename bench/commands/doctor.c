/* `doctor`: what in the host's state would distort a result. */
#include <stdlib.h>

#include "bench/cli/command.h"
#include "bench/engine/describe.h"
#include "host-vmm/sites/driver.h"

struct diagnosis {
    LIST(struct concern *) concerns;
};

#define SCHEMA_OF struct concern
SCHEMA(concern_schema, SCHEMA_OF, FIELD(TEXT, check), FIELD_ALWAYS("serious", MARK, serious, NULL),
       FIELD(TEXT, detail));
#undef SCHEMA_OF

#define SCHEMA_OF struct diagnosis
SCHEMA(diagnosis_schema, SCHEMA_OF, FIELD_ALWAYS("results", LIST, concerns, &concern_schema));

static void add(struct diagnosis *diagnosis, struct concern concern)
{
    PUSH(diagnosis->concerns, duplicate(&concern, sizeof(concern)));
}

static int run(struct call *call, struct error *error)
{
    struct session *session = call->session;
    TRY(session_open(session, NEEDS_HOST, error));
    struct result *result = describe_run(session, "doctor");
    struct diagnosis *diagnosis = result_add_body(result, &diagnosis_schema);
    describe_guest(session);
    int status = trial_config(NULL, &session->setting, error);
    if (status == STATUS_INTERRUPTED)
        return status;
    if (status) {
        result_warn(result, "Nothing can be measured: %s.", error->text);
        add(diagnosis, (struct concern){"kvm", true, keep("%s", error->text)});
    }
    struct concerns concerns = host_concerns(&session->setting.host);
    EACH(concern, concerns) {
        add(diagnosis, concern);
    }
    free(concerns.items);
    session->complete = true;
    return STATUS_OK;
}

COMMAND(.name = "doctor", .usage = "doctor", .summary = "host state that would distort a result",
        .rank = 20, .traits = COMMAND_STARTS_PROCESSES, .shared_options = "cpu", .run = run);
