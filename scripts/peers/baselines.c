// Textbook policies, KL-UCB and its GLR restarts, with driftarm's defaults, as plain scalar C.
#include "plain.h"

static int has_changed(const double *totals, int n, double delta) {
  double threshold = log(3 * pow(n, 1.5) / delta), all = totals[n] / n;
  for (int s = EVERY; s < n; s += EVERY) {
    if (s * kl(totals[s] / s, all) + (n - s) * kl((totals[n] - totals[s]) / (n - s), all) > threshold) return 1;
  }
  return 0;
}

static double thompson(void) {
  double count[ARMS] = {0}, total[ARMS] = {0}, score[ARMS], regret = 0;
  for (int round = 0; round < HORIZON; round++) {
    for (int arm = 0; arm < ARMS; arm++) score[arm] = beta_draw(total[arm], count[arm] - total[arm]);
    int arm = best_arm(score);
    count[arm]++, total[arm] += pull(round, arm, &regret);
  }
  return regret;
}

// With no share of forced pulls, it never restarts either.
static double restarted_kl_ucb(double share, int share_grows, double delta) {
  static double totals[ARMS][HORIZON + 1];
  int count[ARMS] = {0}, since[ARMS] = {0}, restarts = 0, period = share ? ARMS / share : 0;
  double score[ARMS], regret = 0;
  for (int round = 0; round < HORIZON; round++) {
    int arm = share ? round % period : ARMS;
    if (arm >= ARMS) {
      for (int a = 0; a < ARMS; a++) score[a] = kl_index(totals[a][count[a]], count[a], round - since[a]);
      arm = best_arm(score);
    }
    int n = ++count[arm];
    totals[arm][n] = totals[arm][n - 1] + pull(round, arm, &regret);
    if (share && n % EVERY == 0 && has_changed(totals[arm], n, delta)) {
      count[arm] = 0, since[arm] = round + 1, restarts++;
      if (share_grows) period = ARMS / fmin(1, share * sqrt(1 + restarts));
    }
  }
  return regret;
}

static double kl_ucb(void) { return restarted_kl_ucb(0, 0, 0); }

static double glr(void) {
  return restarted_kl_ucb(0.05 * sqrt(ARMS * CHANGES * log(HORIZON) / HORIZON), 0, 1 / sqrt(ARMS * CHANGES * HORIZON));
}

static double prior_free_glr(void) { return restarted_kl_ucb(sqrt(ARMS * log(HORIZON) / HORIZON), 1, 1 / sqrt(HORIZON)); }

static double explore_then_commit(void) {
  // 35 is (T / K)^(2/3) / 4, for 5,000 rounds.
  enum { TEST = 35 * ARMS };
  double total[ARMS] = {0}, regret = 0;
  // The rewards after the test are still drawn, since a simulator reports their sum.
  static volatile double earned;
  double later = 0;
  for (int round = 0; round < TEST; round++) total[round % ARMS] += pull(round, round % ARMS, &regret);
  for (int round = TEST, arm = best_arm(total); round < HORIZON; round++) later += pull(round, arm, &regret);
  earned += later;
  return regret;
}

static double softmax(void) {
  double count[ARMS] = {0}, total[ARMS] = {0}, weight[ARMS], regret = 0;
  for (int round = 0; round < HORIZON; round++) {
    int arm = round < ARMS ? round : weighted_draw(weight, ARMS);
    total[arm] += pull(round, arm, &regret);
    weight[arm] = exp(total[arm] / ++count[arm] / 0.1);
  }
  return regret;
}

static double gradient(void) {
  double preference[ARMS] = {0}, weight[ARMS], total = 0, regret = 0;
  for (int round = 0; round < HORIZON; round++) {
    double sum = 0;
    for (int a = 0; a < ARMS; a++) sum += weight[a] = exp(preference[a]);
    int arm = weighted_draw(weight, ARMS);
    double reward = pull(round, arm, &regret), step = round ? 0.1 * (reward - total / round) : 0;
    for (int a = 0; a < ARMS; a++) preference[a] += step * ((a == arm) - weight[a] / sum);
    total += reward;
  }
  return regret;
}

int main(int argc, char **argv) {
  const Peer peers[] = {{"thompson", thompson}, {"kl-ucb", kl_ucb},     {"glr", glr},
                        {"softmax", softmax},   {"gradient", gradient}, {"prior-free-glr", prior_free_glr},
                        {"explore-then-commit", explore_then_commit},   {0}};
  return run(peers, argc, argv);
}
