"""Definitions that several of these tests rehearse."""

from tests.support.asl import catch, chain, each, fail, parallel, passing, retry, task, wait


def above(threshold):
    choice = {"Type": "Choice", "Choices": [{"Variable": "$", "NumericGreaterThan": threshold, "Next": "High"}]}
    return chain(Score=task("score"), Test=choice | {"Default": "Low"}, High=fail("High"), Low=passing())


def scoring(**fields):
    return chain(Each=each(chain(Score=task("score")), **fields))


def distributed(**fields):
    processor = chain(Score=task("score")) | {"ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "STANDARD"}}
    return chain(Each=each(processor, **fields), Count=passing(Parameters={"n.$": "States.ArrayLength($)"}))


def retrying(attempts, **fields):
    return chain(Try=task("flaky", Retry=retry(MaxAttempts=attempts), **fields))


def polling(count):
    until = {"Variable": "$", "NumericGreaterThanEquals": count}
    return chain(Look=task("count", Poll={"IntervalSeconds": 5, "Until": until}), Done=passing(Result="done"))


def catching(state):
    return chain(
        Try=state | {"Catch": catch(to="Caught", ResultPath=None), "End": True}, Caught=passing(Result="caught")
    )


FAILING = parallel(chain(A=task("fail")), chain(Nap=wait(5), B=task("echo")))
BIG = {"text": "x" * 20_000}
