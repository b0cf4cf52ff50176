"""Prints the outcomes of verify's checks below Stan, for the environment named."""

import json
import sys

from provision.devices.driver_checks import check_driver
from provision.environments import records
from provision.environments.opening import open_in_scratch
from provision.environments.probing import Prober
from provision.host import Host
from provision.recipe.targets import load_target

record = records.select(name=sys.argv[1])
with open_in_scratch(record) as environment:
    _, outcomes = check_driver(Prober(environment), load_target(record.target), Host.here(), "")
print(json.dumps({name: outcome.status for name, outcome in outcomes.items()}))
