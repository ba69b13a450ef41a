export const actions = new Map<string, () => string>();

export function expose(name: string, run: () => string) {
  actions.set(name, run);
  return run;
}
