import sys

from provision.recipe import relock
from tests.tools import REQUESTS

for name in sys.argv[1:] or REQUESTS:
    print(*relock.update(REQUESTS[name]), sep="\n")
