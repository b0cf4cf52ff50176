from provision.recipe import relock
from tests.linters import REQUEST

print(*relock.update(REQUEST), sep="\n")
