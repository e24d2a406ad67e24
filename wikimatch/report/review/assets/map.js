// The map of the common space. The current pair has a canvas of its own, so a step does not repaint the others.

const MAP_MARGIN = 14;
const REACH_OF_A_CLICK = 20;
const MOST_PAIRS_PAINTED_AT_ONCE = 500;

class PairMap {
  #box = byId("map");
  #ranges;
  #shown = [];
  #current;
  #painted = new Map();
  #nextFrame;

  constructor(pairs, onChoose) {
    this.#ranges = [0, 1].map((axis) => {
      const values = Float64Array.from(pairs.flatMap(({ points }) => points.map((point) => point[axis]))).sort();
      return { middle: (values[0] + values.at(-1)) / 2, extent: values.at(-1) - values[0] || 1 };
    });
    new ResizeObserver(() => this.#repaint()).observe(this.#box);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#repaint());
    this.#box.addEventListener("click", (event) => {
      const pair = this.#nearest(event);
      if (pair) onChoose(pair);
    });
    this.#box.addEventListener("pointermove", (event) => {
      this.#box.title = this.#nearest(event)?.sides.map(nameOf).join("\n") ?? "";
    });
  }

  show(shown, current) {
    const areTheSame = shown.length === this.#shown.length && shown.every((pair, at) => pair === this.#shown[at]);
    this.#shown = shown;
    this.#current = current;
    if (!areTheSame) return this.#repaint();
    this.#paintChanges();
    this.#paintCurrent();
  }

  #repaint() {
    const scale = devicePixelRatio;
    for (const canvas of this.#box.children) {
      canvas.width = this.#box.clientWidth * scale;
      canvas.height = this.#box.clientHeight * scale;
      canvas.getContext("2d").scale(scale, scale);
    }
    this.#painted.clear();
    this.#paintChanges();
    this.#paintCurrent();
  }

  // A share in each frame, so that keys never wait for a crowded map.
  #paintChanges() {
    cancelAnimationFrame(this.#nextFrame);
    const pen = this.#box.firstElementChild.getContext("2d");
    const [place, colours] = [this.#placer(), this.#colours()];
    const crowding = Math.sqrt(this.#shown.length);
    const style = { radius: Math.min(3, Math.max(0.8, 30 / crowding)), lineOpacity: Math.min(0.5, 5 / crowding) };
    const stale = this.#shown.filter((pair) => this.#painted.get(pair) !== pair.decision);
    for (const pair of stale.slice(0, MOST_PAIRS_PAINTED_AT_ONCE)) {
      paintPair(pen, pair.points.map(place), colours[pair.decision], style);
      this.#painted.set(pair, pair.decision);
    }
    if (stale.length > MOST_PAIRS_PAINTED_AT_ONCE) this.#nextFrame = requestAnimationFrame(() => this.#paintChanges());
  }

  #paintCurrent() {
    const pen = this.#box.lastElementChild.getContext("2d");
    pen.clearRect(0, 0, this.#box.clientWidth, this.#box.clientHeight);
    if (!this.#current) return;
    const [ends, colours] = [this.#current.points.map(this.#placer()), this.#colours()];
    paintPair(pen, ends, colours.panel, { radius: 6.5, lineWidth: 5 });
    paintPair(pen, ends, colours.accent, { radius: 5, lineWidth: 2 });
  }

  #colours() {
    const style = getComputedStyle(this.#box);
    const names = ["undecided", "accepted", "rejected", "displaced", "accent", "panel"];
    return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
  }

  #placer() {
    const sizes = [this.#box.clientWidth, this.#box.clientHeight];
    return (point) => point.map((value, axis) => {
      const { middle, extent } = this.#ranges[axis];
      return sizes[axis] / 2 + ((value - middle) / extent) * (sizes[axis] - 2 * MAP_MARGIN);
    });
  }

  #nearest({ offsetX, offsetY }) {
    const place = this.#placer();
    let [nearest, least] = [undefined, REACH_OF_A_CLICK];
    for (const pair of this.#shown) {
      for (const [x, y] of pair.points.map(place)) {
        const distance = Math.hypot(x - offsetX, y - offsetY);
        if (distance < least) [nearest, least] = [pair, distance];
      }
    }
    return nearest;
  }
}

// A disc for the left document and a square for the right.
function paintPair(pen, [left, right], colour, { radius, lineOpacity = 1, lineWidth = 1 }) {
  Object.assign(pen, { fillStyle: colour, strokeStyle: colour, globalAlpha: lineOpacity, lineWidth });
  pen.beginPath();
  pen.moveTo(...left);
  pen.lineTo(...right);
  pen.stroke();
  pen.globalAlpha = 1;
  pen.beginPath();
  pen.arc(...left, radius, 0, 2 * Math.PI);
  pen.fill();
  pen.fillRect(right[0] - 0.9 * radius, right[1] - 0.9 * radius, 1.8 * radius, 1.8 * radius);
}
