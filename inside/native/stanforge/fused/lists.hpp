#pragma once
#include <stdexcept>
#include <vector>

// Lists that the data decide, which the row compiler's library/lists.py asks for. All count from 1.
namespace stanforge {

using List = std::vector<int>;

// For `x[places] = ...`: which of the places is the last to name each element of x, or 0.
List last_to_name(const List& places, int size);
List places_up_to(int size);
List steps_of(const List& starts);

inline int at_or_0(int x) { return x; }
template <typename T, typename... Rest>
int at_or_0(const std::vector<T>& x, int index, Rest... rest) {
  return index >= 1 && index <= int(x.size()) ? at_or_0(x[index - 1], rest...) : 0;
}

void note(List& noted, int number);
// A pair for each of the numbers.
void note(List& noted, int kind, int number);
void note(List& noted, int kind, const List& numbers);

// These two sort numbers into groups, and give five lists for that: each group's length, the sum of
// the earlier lengths, the groups' members, and each number's group and its place there.
//
// `noted` has (0, 0) where a pass begins, and then (1 + 2v, e) where it reads element e of variable
// v, or (2 + 2v, e) where it writes it. The first variables are `keyed`: each of their elements
// belongs to one group. Of the others only the values matter, and each group has its own copy.
// It groups the passes, and then the elements of each keyed variable.
std::vector<List> chains(const List& noted, const List& sizes, int keyed);
// `noted` has pairs of a row and its group, or of a row and 0. It throws if a row has two groups.
std::vector<List> rows_by_key(const List& noted, int rows, int groups);

// These differ only for the compiler, which measures lengths, and expects a series to be one chain.
inline constexpr auto series = chains;
inline const List& list_in(const std::vector<List>& lists, int at) { return lists[at]; }
inline constexpr auto lengths_in = list_in;

}  // namespace stanforge
