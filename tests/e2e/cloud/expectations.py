"""Prints, as JSON, what the installed botocore does: `waiters` or `endpoints`. It sends nothing."""

import json
import re
import sys
from xml.sax.saxutils import escape

import botocore.session
from botocore import xform_name
from botocore.endpoint_provider import EndpointProvider
from botocore.parsers import create_parser

SESSION = botocore.session.get_session()
SERVICES = ["ec2", "rds", "elbv2", "cloudformation", "ecs", "eks", "lambda", "s3"]
# The API's description lists no values for these, so a few stand for the rest.
OTHER_STATES = ["backing-up", "incompatible-network", "PROVISIONING"]


def xml(shape, value):
    if shape.type_name == "list":
        tag = shape.member.serialization.get("name", "member")
        return "".join(f"<{tag}>{xml(shape.member, item)}</{tag}>" for item in value)
    if shape.type_name != "structure":
        return escape(value)
    tags = {key: shape.members[key].serialization.get("name", key) for key in value}
    return "".join(f"<{tag}>{xml(shape.members[key], value[key])}</{tag}>" for key, tag in tags.items())


def found(operation, value, status=200):
    protocol, name, body = operation.metadata["protocol"], operation.name, json.dumps(value)
    if protocol == "rest-xml":
        body = ""
    elif protocol == "ec2":
        body = f"<{name}Response>{xml(operation.output_shape, value)}</{name}Response>"
    elif protocol == "query":
        body = f"<{name}Response><{name}Result>{xml(operation.output_shape, value)}</{name}Result></{name}Response>"
    return {"status": status, "headers": {}, "body": body}


def refused(operation, code):
    error = f"<Error><Code>{code}</Code><Message>It does not exist</Message></Error>"
    bodies = {
        "ec2": f"<Response><Errors>{error}</Errors></Response>",
        "query": f"<ErrorResponse>{error}</ErrorResponse>",
        "json": json.dumps({"__type": code}),
    }
    protocol = operation.metadata["protocol"]
    headers = {"x-amzn-errortype": code} if protocol == "rest-json" else {}
    return {"status": 400, "headers": headers, "body": bodies.get(protocol, "{}")}


def holding(path, state):
    for step in reversed(path.split(".")):
        state = {step[:-2]: [state]} if step.endswith("[]") else {step: state}
    return state


def answers(operation, waiter):
    """An answer for each acceptor, for each other state, and for an error about something else."""
    if operation.metadata["protocol"] == "rest-xml":
        return {f"HTTP {status}": found(operation, {}, status) for status in [200, 301, 400, 403, 404]}
    every = {"!OtherNotFound": refused(operation, "OtherNotFound")}
    for acceptor in waiter.acceptors:
        path, expected = acceptor.argument, acceptor.expected
        if acceptor.matcher == "error" and expected:
            every[f"!{expected}"] = refused(operation, expected)
        elif path and "deployments" in path:
            for running, deployments in [(2, 1), (1, 1), (2, 2)]:
                service = {"status": "ACTIVE", "runningCount": running, "desiredCount": 2, "deployments": [{}] * deployments}
                every[f"{running} running in {deployments}"] = found(operation, {"services": [service]})
        elif path and path.startswith("failures"):
            lists = {key: [] for key in operation.output_shape.members}
            every[expected] = found(operation, lists | holding(path, expected))
        elif path and not path.startswith("length"):
            shape = operation.output_shape
            for step in path.split("."):
                shape = shape.members[step[:-2]].member if step.endswith("[]") else shape.members[step]
            for state in [expected, *(shape.enum or OTHER_STATES)]:
                value = holding(path, state)
                for service in value.get("services", []):
                    service.update(deployments=[], runningCount=0, desiredCount=1)
                every[state] = found(operation, value)
    # The waiters that only ask whether it is there.
    present = {
        "DescribeInstances": "Reservations[].Instances[].InstanceId",
        "DescribeImages": "Images[].ImageId",
        "DescribeLoadBalancers": "LoadBalancers[].LoadBalancerName",
        "DescribeStacks": "Stacks[].StackName",
        "GetFunction": "Configuration.FunctionName",
    }
    if waiter.name.endswith("Exists"):
        every["present"] = found(operation, holding(present[operation.name], "x"))
    elif operation.metadata["protocol"] in ["ec2", "query"]:
        lists = [key for key, shape in operation.output_shape.members.items() if shape.type_name == "list"]
        every["empty"] = found(operation, {lists[0]: []})
    return every


def verdict(operation, waiter, answer):
    response = {"status_code": answer["status"], "headers": answer["headers"], "body": answer["body"].encode()}
    parsed = create_parser(operation.metadata["protocol"]).parse(response, operation.output_shape)
    states = [acceptor.state for acceptor in waiter.acceptors if acceptor.matcher_func(parsed)]
    return states[0] if states else "error" if "Error" in parsed else "unmatched"


def waiters(ours):
    for service in SERVICES:
        model, described = SESSION.get_waiter_model(service), SESSION.get_service_model(service)
        by_name = {xform_name(name, "-"): name for name in model.waiter_names}
        for name in ours[service]:
            waiter = model.get_waiter(by_name[name])
            waiter.name = by_name[name]
            operation = described.operation_model(waiter.operation)
            shape = operation.input_shape
            params = {key: ["x"] if shape.members[key].type_name == "list" else "x" for key in shape.required_members}
            target = re.sub("{.*?}", "x", operation.http["requestUri"])
            for label, answer in answers(operation, waiter).items():
                yield {
                    "service": service, "waiter": name, "params": params, "label": label, "answer": answer,
                    "verdict": verdict(operation, waiter, answer), "seconds": waiter.delay * waiter.max_attempts,
                    "action": operation.name if target == "/" else f"{target} ",
                }


def endpoints():
    partitions = SESSION.get_data("partitions")
    for service in [*SERVICES, "sts", "sso", "sso-oidc"]:
        rules = SESSION.get_component("data_loader").load_service_model(service, "endpoint-rule-set-1")
        for partition in partitions["partitions"]:
            region = next(name for name in partition["regions"] if "global" not in name)
            for fips, dual_stack in [(False, False), (True, False), (False, True), (True, True)]:
                if not (fips and partition["id"] == "aws-cn"):
                    url = EndpointProvider(rules, partitions).resolve_endpoint(Region=region, UseFIPS=fips, UseDualStack=dual_stack).url
                    yield {"service": service, "region": region, "fips": fips, "dual_stack": dual_stack, "url": url}


json.dump(list(endpoints() if sys.argv[1] == "endpoints" else waiters(json.loads(sys.argv[2]))), sys.stdout)
