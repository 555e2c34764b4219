type Store<Key, Value> = {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): void;
  delete(key: Key): void;
};

/** The value stored under a key, made on first use. A promise that fails is forgotten, so it can be tried again. */
export function remembered<Key, Value>(store: Store<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  const known = store.get(key);
  if (known !== undefined) return known;
  const value = make();
  store.set(key, value);
  if (value instanceof Promise) value.catch(() => store.delete(key));
  return value;
}
