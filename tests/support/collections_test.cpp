// The library's own vector, map and sort, held to the standard library's.
#include <algorithm>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "../support/plans.hpp"

namespace {

TEST(Collections, AMapKeepsTheStandardOrderAndItsEntriesStayPut) {
  std::mt19937 random(1);
  for (const unsigned range : {3U, 50U, 100'000U}) {
    hw::detail::ordered_map<unsigned, std::string> ours;
    std::map<unsigned, std::string> standard;
    const std::string* const first = &ours[range];
    standard[range];
    for (int i = 0; i < 500; ++i) {
      const auto key = static_cast<unsigned>(random() % range);
      ASSERT_EQ(ours.count(key), standard.count(key));
      ASSERT_EQ(ours.try_emplace(key, std::to_string(i)).second, standard.try_emplace(key, std::to_string(i)).second);
    }
    std::vector<std::pair<const unsigned, std::string>> copied;
    for (const auto& [key, text] : decltype(ours)(ours)) copied.emplace_back(key, text);
    EXPECT_EQ(copied, decltype(copied)(standard.begin(), standard.end()));
    EXPECT_EQ(first, &ours.find(range)->second);
  }
}

struct counted_key {
  int value;
  int* comparisons;

  bool operator<(const counted_key& other) const { return ++*comparisons, value < other.value; }
};

TEST(Collections, AMapStaysBalancedWhateverTheOrderOfItsKeys) {
  for (const int sign : {1, -1, 0}) {
    int comparisons = 0;
    hw::detail::ordered_set<counted_key> keys;
    for (int i = 0; i < 1024; ++i) keys.insert({sign != 0 ? sign * i : i % 2 == 0 ? i : 5000 - i, &comparisons});
    EXPECT_LT(comparisons, 1024 * 14) << sign;
  }
}

TEST(Collections, AnIndexOutlivesItsKeysAndKeepsTheFirstRow) {
  hw::detail::key_index index;
  EXPECT_FALSE(index.find("0"));
  for (std::uint32_t i = 0; i < 3000; ++i) EXPECT_EQ(index.row_for(std::to_string(i % 1000)), i % 1000);
  EXPECT_EQ(index.row_for("", 7), 7U);
  EXPECT_EQ(index.row_for("", 8), 7U);
  index["999"] = 5;
  EXPECT_EQ(index.find("999"), 5U);
  EXPECT_FALSE(index.find("1000"));
  EXPECT_EQ(index.row_for(std::uint64_t{1} << 40), 1001U);
  EXPECT_FALSE(index.find(std::uint64_t{0}));
}

TEST(Collections, SortingByKeyAndErasingKeepTheOrderOfTheRest) {
  std::vector<int> numbers{31, 12, 21, 32, 11, 22};
  const auto sorted =
      hw::detail::sorted_by_key(numbers, [](int number) { return static_cast<std::uint64_t>(number % 10); });
  EXPECT_EQ(std::vector<int>(sorted.begin(), sorted.end()), (std::vector<int>{31, 21, 11, 12, 32, 22}));
  hw::detail::erase_where(numbers, [](int number) { return number / 10 != 2 && number != 31; });
  EXPECT_EQ(numbers, (std::vector<int>{31, 21, 22}));
}

TEST(Collections, TheSortIsStable) {
  std::mt19937 random(2);
  const auto by_first = [](const std::pair<unsigned, int>& a, const std::pair<unsigned, int>& b) {
    return a.first < b.first;
  };
  for (int count = 0; count < 70; ++count) {
    std::vector<std::pair<unsigned, int>> ours;
    ours.reserve(70);
    for (int i = 0; i < count; ++i) ours.emplace_back(random() % 8, i);
    auto standard = ours;
    hw::detail::sort_items(ours, by_first);
    std::stable_sort(standard.begin(), standard.end(), by_first);
    EXPECT_EQ(ours, standard);
  }
}

TEST(Collections, AVectorOwnsEachElementOnce) {
  const auto shared = std::make_shared<int>(7);
  {
    hw::detail::lean_vector<std::shared_ptr<int>> items(1, shared);
    for (int i = 0; i < 40; ++i) items.push_back(items.front());
    items[30] = nullptr;
    items.erase(items.begin() + 5, items.begin() + 25);
    EXPECT_EQ(items.size(), 21U);
    EXPECT_EQ(items[10], nullptr);
    auto copy = items;
    copy.resize(3);
    copy.resize(5);
    EXPECT_EQ(copy.back(), nullptr);
    EXPECT_EQ(shared.use_count(), 1 + 20 + 3);
  }
  EXPECT_EQ(shared.use_count(), 1);
}

}  // namespace
