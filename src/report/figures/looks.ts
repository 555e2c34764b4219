import { COLOURS, DASHES, MARKERS } from '../../experiment/palette.ts';
import type { Styles } from '../../experiment/styles.ts';

export interface Look {
  readonly colour: string;
  readonly marker?: (typeof MARKERS)[number];
  readonly dash?: string;
  readonly hasLine: boolean;
}

const [PALETTE, PATTERNS] = [Object.values(COLOURS), Object.values(DASHES)];

/** The dash changes whenever the markers start again, so lines differ in grey print too. */
export const lookOf = (style: number | Look): Look =>
  typeof style !== 'number'
    ? style
    : {
        colour: PALETTE[style % PALETTE.length],
        marker: MARKERS[style % MARKERS.length],
        dash: PATTERNS[Math.floor(style / MARKERS.length) % PATTERNS.length],
        hasLine: true,
      };

/** `ducb` for the setting `ducb(discount=0.9)`. */
export const policyOf = (label: string): string => label.replace(/(?<=.)\([\w.]+=.*$/, '');

export type Looks = (label: string) => Look;

/** Each policy's look, by its place in the study unless the user has fixed it. Its settings differ in marker, and then in dash. */
export function looksOf(labels: readonly string[], styles: Styles = {}): Looks {
  const policies = [...new Set(labels.map(policyOf))];
  const fixed = new Map(Object.entries(styles));
  const colourOf = (name?: string): string | undefined =>
    name && ((Reflect.get(COLOURS, name) as string | undefined) ?? name.toLowerCase());
  const taken = policies.map((policy) => colourOf(fixed.get(policy)?.colour));
  const isFree = (style: number): boolean => style >= PALETTE.length || !taken.includes(PALETTE[style]);
  let next = 0;
  const places = taken.map((colour) => {
    while (!colour && !isFree(next)) next++;
    // A look with a fixed colour must not depend on the other policies.
    return colour ? Math.max(0, PALETTE.indexOf(colour)) : next++;
  });
  return (label) => {
    const place = places[policies.indexOf(policyOf(label))] ?? 0;
    const setting = Math.max(0, labels.filter((other) => policyOf(other) === policyOf(label)).indexOf(label));
    const { colour, dash, marker } = fixed.get(label) ?? fixed.get(policyOf(label)) ?? {};
    const usual = lookOf(place);
    return {
      ...usual,
      colour: colourOf(colour) ?? usual.colour,
      dash:
        setting >= MARKERS.length
          ? PATTERNS[Math.floor(setting / MARKERS.length) % PATTERNS.length]
          : dash
            ? DASHES[dash]
            : colour
              ? undefined
              : usual.dash,
      marker: MARKERS[((marker ? MARKERS.indexOf(marker) : place) + setting) % MARKERS.length],
    };
  };
}
