// Undoes chains-in-turn, so that CmdStan starts all the threads it is asked for, as upstream does.
// An unoptimised main object calls a weak copy of the inline function, and this one replaces it.
namespace cmdstan {
class argument_parser;
}

namespace stanforge {
int safe_threads(cmdstan::argument_parser&, int wanted) { return wanted; }
}  // namespace stanforge
