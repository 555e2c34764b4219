// What a column's name suggests that it holds.

export const isIdName = (name: string): boolean =>
  /(^|[^a-z])(id|rank)$|[a-z](Id|ID)$|^(user|item|session|row)id$/.test(name) || /^id$/i.test(name);

export const isArmName = (name: string): boolean =>
  /^(arm|action|variant|variation|version|banner|item|ad|group|treatment|creative|option|choice|product|article|movie)([_ -]?(id|name|no|index))?$/i.test(
    name,
  );

export const isRewardName = (name: string): boolean =>
  /reward|click|conver|respon|success|outcome|rating|retain|retention|purchase|revenue/i.test(name);

/** Of events that a row stands for. A name such as visit_number or impression_id counts something else. */
export const isCountName = (name: string): boolean =>
  /^((n|num|total|number of|#( of)?)[_ ]?)?(impressions|(page)?views|shown|visits|visitors|sessions|count)$/i.test(
    name,
  );

/** Of anything that is measured after the arm was chosen. */
export const isOutcomeName = (name: string): boolean =>
  isRewardName(name) || isCountName(name) || /spend|cost|reach|orders|sales|^(ctr|cvr|cp[acm])$|rate$/i.test(name);
