#include <stanforge/fused/lists.hpp>
#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <numeric>

namespace stanforge {
namespace {

// A loop in which each pass touches all of a long container would fill the memory.
constexpr std::size_t MOST_NOTED = 1 << 27;

void add_groups(std::vector<List>& lists, const List& order, const List& group, int count) {
  List lengths(count), before(count), members(group.size()), place(group.size());
  for (int each : order) place[each - 1] = ++lengths[group[each - 1] - 1];
  std::exclusive_scan(lengths.begin(), lengths.end(), before.begin(), 0);
  for (std::size_t at = 0; at < group.size(); at++) {
    members[before[group[at] - 1] + place[at] - 1] = at + 1;
  }
  lists.insert(lists.end(), {lengths, before, members, group, place});
}

// Its nodes are the passes, and then the elements of the keyed variables.
class Links {
 public:
  Links(const List& noted, const List& sizes, int keyed) {
    int passes = 0;
    for (std::size_t at = 0; at < noted.size(); at += 2) passes += !noted[at];
    firsts = {0, passes};
    std::vector<List> writers(sizes.size());
    for (int v = 0; v < int(sizes.size()); v++) {
      if (v < keyed) firsts.push_back(firsts.back() + sizes[v]);
      if (v >= keyed) writers[v].assign(sizes[v], -1);
    }
    boost::disjoint_sets_with_storage<> sets(firsts.back());
    List readers_of_first_values;
    int pass = -1;
    for (std::size_t at = 0; at < noted.size(); at += 2) {
      const int v = (noted[at] - 1) / 2, element = noted[at + 1] - 1;
      if (!noted[at]) {
        pass++;
      } else if (v < keyed) {
        sets.union_set(pass, firsts[1 + v] + element);
      } else if (noted[at] % 2 == 0) {
        writers[v][element] = pass;
      } else if (writers[v][element] >= 0) {
        sets.union_set(pass, writers[v][element]);
      } else {
        readers_of_first_values.push_back(pass);
      }
    }
    weights.resize(firsts.back());
    is_fresh.resize(firsts.back());
    for (int node = 0; node < firsts.back(); node++) {
      chain.push_back(sets.find_set(node));
      weights[chain.back()]++;
    }
    for (int each : readers_of_first_values) is_fresh[chain[each]] = true;
  }

  List firsts, chain, weights;
  std::vector<char> is_fresh;  // whether a chain needs its copies as they were before the loop
};

}  // namespace

List last_to_name(const List& places, int size) {
  List found(size);
  for (std::size_t i = 0; i < places.size(); i++) found.at(places[i] - 1L) = i + 1;
  return found;
}

List places_up_to(int size) {
  List found(size);
  std::iota(found.begin(), found.end(), 1);
  return found;
}

List steps_of(const List& starts) {
  List found;
  for (std::size_t at = 1; at < starts.size(); at++) found.push_back(starts[at] - starts[at - 1]);
  return found;
}

void note(List& noted, int number) {
  if (noted.size() >= MOST_NOTED) throw std::length_error("its passes touch too many elements");
  noted.push_back(number);
}

void note(List& noted, int kind, int number) {
  note(noted, kind);
  note(noted, number);
}

void note(List& noted, int kind, const List& numbers) {
  for (int each : numbers) note(noted, kind, each);
}

// Every row gets room for the longest, so short chains share a group until it is about that long.
std::vector<List> chains(const List& noted, const List& sizes, int keyed) {
  const Links links(noted, sizes, keyed);
  const int longest =
      links.chain.empty() ? 0 : *std::max_element(links.weights.begin(), links.weights.end());
  List groups(links.chain.size()), turns(groups.size());
  int count = 0, room = 0, turn = 0;
  for (int chain : links.chain) {
    if (groups[chain]) continue;
    if (links.weights[chain] > room || links.is_fresh[chain])
      std::tie(count, room) = std::pair(count + 1, longest + longest / 10);
    room -= links.weights[chain];
    groups[chain] = count;
    turns[chain] = turn++;
  }
  std::vector<List> lists;
  for (int part = 0; part <= keyed; part++) {
    const int* chain = links.chain.data() + links.firsts[part];
    List order = places_up_to(links.firsts[part + 1] - links.firsts[part]), group;
    for (int each : order) group.push_back(groups[chain[each - 1]]);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return turns[chain[a - 1]] < turns[chain[b - 1]]; });
    add_groups(lists, order, group, count);
  }
  return lists;
}

std::vector<List> rows_by_key(const List& noted, int rows, int groups) {
  if (rows && !groups) throw std::length_error("it has no rows");
  List group(rows);
  for (std::size_t at = 0; at < noted.size(); at += 2) {
    int &own = group[noted[at] - 1], key = noted[at + 1];
    if (key < 1 || key > groups) continue;
    if (own && own != key) throw std::length_error("a later row reads several of its chains");
    own = key;
  }
  for (int row = 0; row < rows; row++) group[row] = group[row] ? group[row] : 1 + row % groups;
  std::vector<List> lists;
  add_groups(lists, places_up_to(rows), group, groups);
  return lists;
}

}  // namespace stanforge
