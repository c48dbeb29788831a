; Four orders, with every door open.

(define (problem sample1)
  (:domain cart)
  (:objects
    west east - hall
    stores lab office workshop - room
    stores-door lab-west lab-east office-door workshop-door - door
    box1 box2 box3 box4 - box
    b7 b6 b5 b4 b3 b2 b1 flat - level)

  (:init
    (cart-at dock) (battery full)
    (at box1 stores) (at box2 stores) (at box3 office) (at box4 lab)
    (open stores-door) (open lab-west) (open lab-east) (open office-door) (open workshop-door)

    ; The same in every problem.
    (corridor dock west) (corridor west dock) (corridor west east) (corridor east west)
    (doorway stores-door west stores) (doorway lab-west west lab) (doorway lab-east east lab)
    (doorway office-door east office) (doorway workshop-door east workshop)
    (drains full b7) (drains b7 b6) (drains b6 b5) (drains b5 b4)
    (drains b4 b3) (drains b3 b2) (drains b2 b1) (drains b1 flat))

  (:goal (and
    (at box1 lab) (at box2 workshop) (at box3 stores) (at box4 office)
    (cart-at dock))))
