//! [`Tree`]: the positions that a search has seen, and the choice of a move below the root.
//!
//! A value is from -1 to 1. A node's value is for its side to move, and a move's value is for the
//! side that plays it.

/// The paper's `c_visit` and `c_scale`. Its values are from 0 to 1, so the scale is halved here.
const VISIT_OFFSET: f64 = 50.0;
const VALUE_SCALE: f64 = 1.0 / 2.0;
/// A logit counts as at most this far below the best one, so that no prior becomes 0.
const LOGIT_RANGE: f32 = 80.0;

pub(super) const ROOT: usize = 0;
/// The root is no node's child, so its index stands for none.
const NO_CHILD: u32 = ROOT as u32;

struct Node {
    first_edge: u32,
    /// 0 if the rules have given the node its value.
    edges: u16,
    /// Most nodes are visited only once. So logits become priors only at the second visit.
    has_priors: bool,
    /// The network's value, or that of the rules.
    own_value: f32,
    visits: u32,
    /// The sum of the values of all visits.
    total: f64,
}

/// A legal move of a node.
struct Edge {
    code: u16,
    /// The move's logit, until the node has priors.
    prior: f32,
    child: u32,
}

#[derive(Default)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The edges from the root to the leaf of the running simulation.
    path: Vec<usize>,
    /// The moves that a node has visited. This is only kept to reuse its memory.
    visited: Vec<VisitedMove>,
}

struct VisitedMove {
    edge: usize,
    prior: f64,
    visits: u32,
    value: f64,
}

/// What the visits of a node's moves add up to.
struct Survey {
    visits: u32,
    /// A move's value times this is the bonus on its logit: the paper's sigma.
    bonus_scale: f64,
    /// The value of each move that has no visit: the paper's `v_mix`.
    mixed_value: f64,
    /// The sum of the priors of those moves, and the edge with the greatest of them.
    unvisited_prior: f64,
    best_unvisited: Option<usize>,
}

impl Tree {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.edges.clear();
        self.path.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    fn edges_of(&self, node: usize) -> std::ops::Range<usize> {
        let first = self.nodes[node].first_edge as usize;
        first..first + usize::from(self.nodes[node].edges)
    }

    /// Starts a simulation with the root's move of this index. Returns true if it has reached a new
    /// position, which must then be given to [`Tree::add_leaf`].
    pub fn walk_down(&mut self, first_move: usize) -> bool {
        self.path.clear();
        let mut edge = first_move;
        loop {
            self.path.push(edge);
            let child = self.edges[edge].child as usize;
            if child == NO_CHILD as usize {
                return true;
            }
            if self.nodes[child].edges == 0 {
                self.back_up(self.nodes[child].own_value);
                return false;
            }
            self.prepare(child);
            edge = self.select(child);
        }
    }

    pub fn moves_to_leaf(&self) -> impl Iterator<Item = u16> {
        self.path.iter().map(|&edge| self.edges[edge].code)
    }

    /// Adds the position at the end of the path. The first one is the root.
    pub fn add_leaf(&mut self, moves: &[u16], logits: &[f32], value: f32) {
        if let Some(&edge) = self.path.last() {
            self.edges[edge].child = self.nodes.len() as u32;
        }
        self.nodes.push(Node {
            first_edge: self.edges.len() as u32,
            edges: moves.len() as u16,
            has_priors: false,
            own_value: value,
            visits: 0,
            total: 0.0,
        });
        let edge = |(&code, &prior)| Edge { code, prior, child: NO_CHILD };
        self.edges.extend(moves.iter().zip(logits).map(edge));
        self.back_up(value);
    }

    fn back_up(&mut self, leaf_value: f32) {
        let mut value = f64::from(leaf_value);
        for &edge in self.path.iter().rev() {
            let node = &mut self.nodes[self.edges[edge].child as usize];
            node.visits += 1;
            node.total += value;
            value = -value;
        }
    }

    /// Turns a node's logits into priors, unless it has them.
    pub fn prepare(&mut self, node: usize) {
        if std::mem::replace(&mut self.nodes[node].has_priors, true) {
            return;
        }
        let range = self.edges_of(node);
        let edges = &mut self.edges[range];
        let best = edges.iter().map(|edge| edge.prior).fold(f32::NEG_INFINITY, f32::max);
        let mut total = 0.0;
        for edge in &mut *edges {
            edge.prior = (edge.prior - best).max(-LOGIT_RANGE).exp();
            total += edge.prior;
        }
        let factor = 1.0 / total;
        edges.iter_mut().for_each(|edge| edge.prior *= factor);
    }

    /// Also replaces `visited` with the moves that have a visit.
    fn survey(&self, node: usize, visited: &mut Vec<VisitedMove>) -> Survey {
        visited.clear();
        let mut unvisited_prior = 0.0;
        let mut best_unvisited = None;
        let mut best_prior = 0.0;
        let range = self.edges_of(node);
        for (edge, &Edge { prior, child, .. }) in range.clone().zip(&self.edges[range]) {
            if child != NO_CHILD {
                let Node { visits, total, .. } = self.nodes[child as usize];
                let value = -total / f64::from(visits);
                visited.push(VisitedMove { edge, prior: prior.into(), visits, value });
                continue;
            }
            unvisited_prior += f64::from(prior);
            if prior > best_prior {
                best_prior = prior;
                best_unvisited = Some(edge);
            }
        }
        let visits: u32 = visited.iter().map(|mv| mv.visits).sum();
        let most_visits = visited.iter().map(|mv| mv.visits).max().unwrap_or(0);
        let mut mixed_value = f64::from(self.nodes[node].own_value);
        if visits > 0 {
            let visited_prior: f64 = visited.iter().map(|mv| mv.prior).sum();
            let weighted: f64 = visited.iter().map(|mv| mv.prior * mv.value).sum();
            mixed_value += f64::from(visits) * weighted / visited_prior;
            mixed_value /= f64::from(1 + visits);
        }
        let bonus_scale = (VISIT_OFFSET + f64::from(most_visits)) * VALUE_SCALE;
        Survey { visits, bonus_scale, mixed_value, unvisited_prior, best_unvisited }
    }

    /// The edge whose share of the visits lags furthest behind its share of the improved policy.
    ///
    /// All moves without a visit have the same value. So only the one with the best prior competes.
    fn select(&mut self, node: usize) -> usize {
        let mut visited = std::mem::take(&mut self.visited);
        let survey = self.survey(node, &mut visited);
        let unvisited_factor = survey.improve(&mut visited);
        let first = survey
            .best_unvisited
            .map(|edge| (edge, f64::from(self.edges[edge].prior) * unvisited_factor));
        let visit_share = 1.0 / f64::from(1 + survey.visits);
        let others =
            visited.iter().map(|mv| (mv.edge, mv.prior - f64::from(mv.visits) * visit_share));
        let best = first
            .into_iter()
            .chain(others)
            .reduce(|best, next| if next.1 > best.1 { next } else { best });
        self.visited = visited;
        best.expect("a node that is searched has a move").0
    }

    /// The logits of the root's moves, each less the same constant.
    pub fn root_logits(&self) -> impl Iterator<Item = f64> {
        self.edges[self.edges_of(ROOT)].iter().map(|edge| f64::from(edge.prior.ln()))
    }

    /// A function from the index of a root's move to the bonus on its logit.
    pub fn root_bonus(&self) -> impl Fn(usize) -> f64 {
        let survey = self.survey(ROOT, &mut Vec::new());
        move |index| survey.bonus_scale * self.value_of(index).unwrap_or(survey.mixed_value)
    }

    /// `None` for a move that has no visit.
    fn value_of(&self, edge: usize) -> Option<f64> {
        let child = self.edges[edge].child;
        let node = &self.nodes[child as usize];
        (child != NO_CHILD).then(|| -node.total / f64::from(node.visits))
    }

    /// The improved policy of the root's moves, and the value of playing by it.
    pub fn improved_policy(&self) -> (Vec<f32>, f32) {
        let mut visited = Vec::new();
        let survey = self.survey(ROOT, &mut visited);
        let unvisited_factor = survey.improve(&mut visited);
        let edges = self.edges[self.edges_of(ROOT)].iter();
        let mut weights: Vec<f32> =
            edges.map(|edge| (f64::from(edge.prior) * unvisited_factor) as f32).collect();
        let mut value = survey.unvisited_prior * unvisited_factor * survey.mixed_value;
        for mv in visited {
            weights[mv.edge] = mv.prior as f32;
            value += mv.prior * mv.value;
        }
        (weights, value as f32)
    }
}

impl Survey {
    /// Replaces the prior of each visited move with its share of the improved policy. Returns the
    /// factor that does the same for the prior of any other move.
    fn improve(&self, visited: &mut [VisitedMove]) -> f64 {
        if visited.is_empty() {
            return 1.0;
        }
        let unvisited_value = self.best_unvisited.map_or(-1.0, |_| self.mixed_value);
        let best_value = visited.iter().map(|mv| mv.value).fold(unvisited_value, f64::max);
        let factor_of = |value: f64| (self.bonus_scale * (value - best_value)).exp();
        let unvisited_factor = factor_of(unvisited_value);
        let mut total = self.unvisited_prior * unvisited_factor;
        for mv in &mut *visited {
            mv.prior *= factor_of(mv.value);
            total += mv.prior;
        }
        visited.iter_mut().for_each(|mv| mv.prior /= total);
        unvisited_factor / total
    }
}
