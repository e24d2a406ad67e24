"""A simulated reviewer, who answers truthfully about 100 suggestions a round."""

from benchmarks.heaps import rows
from wikimatch import Matcher

ROUNDS, ANSWERS = 3, 100

if __name__ == "__main__":
    print("| Collections | Round | Recall | Precision | Recall from the first pairs and the answers alone |")
    for heaps in rows("films-fa", "leads-ko"):
        answers, alone = list[tuple[int, int, bool]](), set[int]()
        for number in range(ROUNDS + 1):
            found = Matcher(dictionary="none").align(*heaps.texts(), langs=heaps.langs, pairs=answers)
            right = {pair.left for pair in found if heaps.ids[0][pair.left] == heaps.ids[1][pair.right]}
            alone = (alone or right) | {left for left, _, is_right in answers if is_right}
            figures = len(right) / heaps.n_true, len(right) / len(found), len(alone) / heaps.n_true
            print(f"| {heaps.name} | {number} | " + " | ".join(f"{each:.3f}" for each in figures) + " |", flush=True)
            asked = found.suggestions[:ANSWERS]
            answers += [(pair.left, pair.right, heaps.ids[0][pair.left] == heaps.ids[1][pair.right]) for pair in asked]
